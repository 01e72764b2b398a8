"""What every estimator promises. Each one in `chalklab.models` is tested without being listed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_html_repr, get_tags
from sklearn.utils.estimator_checks import estimator_checks_generator

from chalklab import models
from chalklab.errors import SettingError
from chalklab.models.base import Estimator

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning",
    "ignore::chalklab.models.linear.UndefinedWarning",
)

PUBLIC = [getattr(models, name) for name in models.__all__]
DEFAULTS = [kind() for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, Estimator)]
DEFAULTS = [model for model in DEFAULTS if hasattr(model, "predict")]
# Settings that take another path through `fit`.
VARIANTS = [
    models.TextNaiveBayes("bernoulli", alpha=0),
    models.TextNaiveBayes("complement"),
    models.TextNaiveBayes("presence"),
    models.LogisticRegression(l2=1, degree=2, multi_class="one_vs_rest"),
    models.LogisticRegression(solver="batch", max_updates=50),
    models.LogisticRegression(solver="sgd", max_updates=50, start="uniform"),
    models.KNNClassifier(p=np.inf, ties="random"),
    models.LinearModel(l2=1.0),
    models.LinearModel(sine=2.0, sigma=1.0),
    models.LinearModel(degree=2, fit_intercept=False),
]


def takes_texts(model):
    return isinstance(model, models.MentionClassifier)


every_estimator = pytest.mark.parametrize("model", DEFAULTS + VARIANTS, ids=repr)
every_numeric_estimator = pytest.mark.parametrize(
    "model", [model for model in DEFAULTS + VARIANTS if not takes_texts(model)], ids=repr
)


class SplineOnFirstFeature(models.SplineSmoother):
    """scikit-learn's checks use several features, and skip an estimator that takes only one."""

    def _remember(self, X, y):
        X, self.y_ = super()._remember(X, y)
        self.X_ = X[:, :1]
        return self.X_, self.y_

    def _as_column(self, X):
        return X

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = False, True
        tags.regressor_tags.poor_score = True
        return tags


def table_for(model):
    """Return a data frame that the model takes, and a target."""
    rng = np.random.default_rng(0)
    if takes_texts(model):
        pairs = [rng.permutation(["Ohio", "Utah", "Iowa"])[:2] for _ in range(40)]
        texts = [f"Posted in {place}, under {law} law." for place, law in pairs]
        return pd.DataFrame({"text": texts}), np.array([law for _, law in pairs])
    X = pd.DataFrame(rng.uniform(0, 4, (40, 2)).round(1), columns=["width", "height"])
    y = X["width"].to_numpy() + rng.normal(size=40)
    y = np.exp(y) if get_tags(model).target_tags.positive_only else y
    X = X[["width"]] if isinstance(model, models.SplineSmoother) else X
    return X, np.array(["low", "mid", "high"])[np.digitize(y, [1, 3])] if is_classifier(
        model
    ) else y


def answers(model, X):
    methods = "predict", "predict_proba", "decision_function"
    return [getattr(model, name)(X).tolist() for name in methods if hasattr(model, name)]


@pytest.mark.slow
@every_numeric_estimator
def test_passes_scikit_learns_checks(model):
    model = SplineOnFirstFeature() if isinstance(model, models.SplineSmoother) else model
    if "n_trees" in model.get_params():
        model = clone(model).set_params(n_trees=8)  # only to be quick
    checks = list(estimator_checks_generator(model))
    assert len(checks) > 40  # tags can switch them off
    skipped = ["array_api"]
    if model.get_params().get("solver") == "sgd":
        skipped.append("weight_equivalence")  # it shuffles the rows, and so the mini-batches
    for instance, check in checks:
        if not any(each in check.func.__name__ for each in skipped):
            check(instance)


@every_estimator
@pytest.mark.filterwarnings("error::UserWarning:sklearn.*")
def test_answers_the_same_once_saved_or_sent_to_a_worker(model, tmp_path):
    X, y = table_for(model)
    fitted = clone(model).fit(X, y)
    models.save_model(fitted, tmp_path / "model")
    for copy in models.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(fitted)):
        assert answers(copy, X) == answers(fitted, X)
        assert copy.get_params() == model.get_params()


@every_estimator
def test_equal_fits_save_equal_bytes(model, tmp_path):
    X, y = table_for(model)
    models.save_model(clone(model).fit(X, y), tmp_path / "first")
    used = clone(model).fit(X[:30], y[:30]).fit(X, y)
    used.predict(X)
    models.save_model(used, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@every_estimator
def test_displays_in_a_notebook(model, tmp_path):
    fitted = clone(model).fit(*table_for(model))
    models.save_model(fitted, tmp_path / "model")
    for shown in model, fitted, models.load_model(tmp_path / "model"):
        assert type(model).__name__ in shown._repr_mimebundle_()["text/html"]
        assert "predict" in dir(shown)
    assert "<span>Fitted</span>" in estimator_html_repr(fitted)


@every_estimator
def test_answers_a_row_alone_as_among_others(model):
    X, y = table_for(model)
    fitted = clone(model).fit(X, y)
    same = assert_array_equal if is_classifier(model) else np.testing.assert_allclose
    same(fitted.predict(X[-1:]), fitted.predict(X)[-1:])


@every_estimator
def test_refuses_to_predict_before_a_fit(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(table_for(model)[0])


@every_estimator
def test_names_each_impossible_setting(model):
    X, y = table_for(model)
    for name in model.get_params():
        with pytest.raises(SettingError) as error:
            clone(model).set_params(**{name: "nonsense"}).fit(X, y)
        assert error.value.key == name


@every_numeric_estimator
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_refuses_a_value_that_is_not_finite(model, value):
    if np.isnan(value) and get_tags(model).input_tags.allow_nan:
        value = -np.inf  # it takes missing values
    X, y = table_for(model)
    bad = X.copy()
    bad.iloc[-1, -1] = value
    forms = [np.asarray, sparse.csr_array] if get_tags(model).input_tags.sparse else [np.asarray]
    for form in forms:
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            clone(model).fit(form(bad), y)
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            clone(model).fit(form(X), y).predict(form(bad))
