"""Linear models, smoothers and resampling, beside scikit-learn, statsmodels and SciPy.

An estimator's time covers fitting, and predicting the same rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy import sparse
from scipy.interpolate import make_smoothing_spline
from sklearn import config_context
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor
from statsmodels.nonparametric.kernel_regression import KernelReg
from threadpoolctl import threadpool_limits

from benchmarks.harness import Case, Growth, fit_and_predict, within
from chalklab.evaluation.resampling import bootstrap, leave_one_out
from chalklab.models import (
    CategoryMeans,
    KernelSmoother,
    LeastSquaresSmoother,
    LinearModel,
    NeighbourSmoother,
    SplineSmoother,
)
from chalklab.models.linear_refits import fit_many

close = partial(np.allclose, rtol=1e-6, atol=1e-8)


def regression(rows, features, shared=0.0):
    """A noisy linear target. `shared` is the size of a factor that all features have in common."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features)) + shared * rng.normal(size=(rows, 1))
    return X, X @ rng.normal(size=features) + rng.normal(size=rows)


def wave(rows):
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 6, rows))
    return x[:, None], np.sin(x) + rng.normal(0, 0.3, rows)


def parameters(model):
    return np.append(model.intercept_, model.coef_)


def linear_cases(rows, features, shared=0.0):
    X, y = regression(rows, features, shared)
    design, shape = sm.add_constant(X), f"{rows:,} × {features}{', correlated' * bool(shared)}"

    def with_errors():
        model = LinearModel().fit(X, y)
        return model.params_, model.stderr_

    def statsmodels():
        result = sm.OLS(y, design, hasconst=True).fit()
        return result.params, result.bse

    def predictions(kind):
        return kind().fit(X, y).predict(X)

    calls = partial(predictions, LinearModel), partial(predictions, LinearRegression)
    yield Case(f"Linear model, {shape}", "scikit-learn", *calls, close, input_bytes=X.nbytes)
    if not shared:
        work = f"Linear model, standard errors, {shape}"
        yield Case(work, "statsmodels", with_errors, statsmodels, close)


def ridge_case(name, X, y):
    return fit_and_predict(
        name, LinearModel(l2=1.0), Ridge(1.0, tol=1e-8), X, y, agree=within(1e-5)
    )


def curve_cases(rows):
    """A tree that is grown in full predicts the mean of each category."""
    X, y = wave(rows)
    mixed = np.random.default_rng(0).permutation(rows)
    X, y = X[mixed], y[mixed]
    cubic = make_pipeline(PolynomialFeatures(3, include_bias=False), LinearRegression())
    neighbours = KNeighborsRegressor(n_jobs=2)
    for name, ours, theirs, features in [
        ("Linear model, degree 3", LinearModel(degree=3), cubic, X),
        ("Least-squares smoother, degree 3", LeastSquaresSmoother(degree=3), cubic, X),
        ("Neighbour smoother", NeighbourSmoother(), neighbours, X),
        ("Category means", CategoryMeans(), DecisionTreeRegressor(), np.round(3 * X)),
    ]:
        yield fit_and_predict(name, ours, theirs, features, y, agree=close)


def resampling_case(features, rows=2_000):
    X, y = regression(rows, features)

    def ours():
        return leave_one_out(LinearModel(), X, y).predicted, bootstrap(
            LinearModel(), X, y
        ).replicates

    def loops():
        fit, rng = LinearRegression().fit, np.random.default_rng(0)
        # Threads only slow down fits as small as these.
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            threadpool_limits(1),
        ):
            left_out = [
                fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]])[0]
                for row in range(rows)
            ]
            samples = rng.integers(rows, size=(2_000, rows))
            return left_out, [parameters(fit(X[sample], y[sample])) for sample in samples]

    work = f"Leave-one-out and 2,000 bootstrap refits, {rows:,} × {features}"
    return Case(work, "scikit-learn loops", ours, loops, lambda a, b: all(map(close, a, b)), 20)


def replication_case():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(-1, 1, (4_000, 100, 1)), rng.normal(2, 1, (4_000, 100))

    def loop():
        designs = np.concatenate([X**0, X, np.sin(100 * X)], axis=2)
        return [sm.OLS(*pair, hasconst=True).fit().bse for pair in zip(y, designs, strict=True)]

    def ours():
        return fit_many(LinearModel(sine=100), X, y).stderr

    return Case("4,000 replications of the sine model", "statsmodels loop", ours, loop, close)


def smoother_cases(rows):
    X, y = wave(rows)

    def as_accurate(ours, theirs):
        """Each side chooses its own smoothness, so compare distances from the true curve."""
        ours, theirs = (np.std(curve - np.sin(X[:, 0])) for curve in (ours, theirs))
        return ours < 1.1 * theirs

    yield Case(
        f"Kernel smoother with bandwidth choice, n = {rows:,}",
        "statsmodels `KernelReg`",
        lambda: KernelSmoother().fit(X, y).predict(X),
        lambda: KernelReg(y, X, "c", "lc", bw="cv_ls", rng=0).fit()[0],
        as_accurate,
        target=10,
    )
    yield Case(
        f"Kernel smoother with bandwidth given, n = {rows:,}",
        "statsmodels `KernelReg`",
        lambda: KernelSmoother(0.2).fit(X, y).predict(X),
        lambda: KernelReg(y, X, "c", "lc", bw=[0.2], rng=0).fit()[0],
        close,
    )
    for penalty, agree in [(None, as_accurate), (1.0, partial(np.allclose, atol=1e-3))]:
        yield Case(
            f"Spline with penalty {'choice' if penalty is None else 'given'}, n = {rows:,}",
            "SciPy",
            lambda penalty=penalty: SplineSmoother(penalty).fit(X, y).predict(X),
            lambda penalty=penalty: make_smoothing_spline(X[:, 0], y, lam=penalty)(X[:, 0]),
            agree,
        )


def cases() -> Iterator[Case]:
    for shared in (0.0, 100.0):
        yield from linear_cases(1_000_000, 30, shared)
    for rows, features in [(100_000, 30), (200, 5_000)]:
        yield ridge_case("Ridge", *regression(rows, features))
    words = sparse.random_array((10_000, 30_000), density=0.002, format="csr", rng=0)
    yield ridge_case("Ridge, sparse", words, regression(10_000, 1)[1])
    yield from curve_cases(200_000)
    yield from map(resampling_case, [3, 20])
    yield replication_case()
    yield from smoother_cases(2_000)


def growths() -> Iterator[Growth]:
    def fitting(model, make_data):
        return lambda rows: partial(model.fit, *make_data(rows))

    thirty = partial(regression, features=30)
    yield Growth("Linear model, 30 features", 100_000, fitting(LinearModel(), thirty), "n")
    yield Growth("Spline with penalty choice", 10_000, fitting(SplineSmoother(), wave), "n log n")
    yield Growth("Kernel bandwidth choice", 400, fitting(KernelSmoother(), wave), "n²")
