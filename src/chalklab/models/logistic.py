"""Logistic regression: the lectures' cost, gradient and descent, and Newton's method.

In the functions, X is (rows, terms), with a leading column of ones. For two classes θ is (terms,)
and y is (rows,), of 0 and 1. For more, θ is (terms, classes) and y the indicators, (rows, classes).
Any row weights w are (rows,), and average 1.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError, SettingError
from chalklab.features.weights import as_copies, checked_weights
from chalklab.models import polynomial
from chalklab.models._solvers.design import make_design
from chalklab.models._solvers.hessian import standard_errors
from chalklab.models._solvers.linalg import dense
from chalklab.models._solvers.newton import OneHot, SolverResult, max_condition, newton
from chalklab.models._solvers.softmax import class_scores, softmax
from chalklab.models.base import encode_labels
from chalklab.models.linear_classifier import LinearClassifier
from chalklab.parallel import one_blas_thread
from chalklab.rules import BOOLEAN, NONE, NOT_NEGATIVE, POSITIVE, one_of, whole

__all__ = ["STOP_REASONS", "LogisticRegression", "cost", "gradient", "softmax"]

STOP_REASONS = {
    "converged": "it reached the optimum",
    "separation": "the classes are separable, so no finite estimate exists; set l2 above 0",
    "oscillating": "the cost is oscillating; lower the step",
    "stalled": "the cost stopped changing short of the optimum",
    "cap": "it reached the cap on updates (max_updates)",
}
# Each solver's own tol and max_updates.
LIMITS = {"newton": (1e-8, 200), "batch": (1e-7, 100_001), "sgd": (1e-7, 10_000)}
NEAR_OPTIMUM = 1e-3  # descent has converged if its cost is within this share of the least
MAX_COVARIANCE = 3_000  # parameters
CLIP = 1e-7  # keeps the lecture's logarithms finite
FEW_ROWS = 1_000  # beyond this, mini-batch descent measures the cost once a pass

Batch = tuple[Any, Floats, float, Floats | None]  # what `cost` and `gradient` take after θ


def hypothesis(theta: Floats, X: Any) -> Floats:
    """Return h(x), the predicted probabilities, in the shape of y."""
    scores = X.dot(theta)
    return expit(scores) if theta.ndim == 1 else softmax(scores.T).T


def cost(theta: Floats, X: Any, y: Floats, l2: float = 0.0, w: Floats | None = None) -> float:
    """Return J(θ) = −1/m · Σ log P(yᵢ | xᵢ) + λ/2m · Σθ², without the intercept in the last sum.

    >>> round(cost(np.zeros(2), np.array([[1, 0], [1, 2]]), np.array([0, 1])), 4)  # ln 2
    0.6931
    """
    h = hypothesis(theta, X)
    likelihoods = np.where(y, h, 1 - h) if y.ndim == 1 else (h * y).sum(axis=1)
    penalty = l2 / 2 * np.square(theta[1:]).sum() if l2 else 0
    logs = np.log(likelihoods.clip(CLIP, 1 - CLIP))
    return float(penalty - (logs.sum() if w is None else w @ logs)) / len(y)


def gradient(theta: Floats, X: Any, y: Floats, l2: float = 0.0, w: Floats | None = None) -> Floats:
    """Return ∇J(θ) = 1/m · Xᵀ(h − y) + λ/m · θ, without the intercept in the last term.

    >>> gradient(np.zeros(2), np.array([[1, 0], [1, 2]]), np.array([0, 1]))
    array([ 0. , -0.5])
    """
    errors = hypothesis(theta, X) - y
    total = X.T.dot(errors if w is None else (errors.T * w).T)
    if l2:
        total[1:] += l2 * theta[1:]
    return total / float(len(y))


class LogisticRegression(LinearClassifier):
    """Logistic regression on polynomial terms x of the features.

        P(second class | x) = 1 / (1 + exp(−θ·x))    or, for more classes, softmax(Θx)
        J(θ) = −1/m · Σᵢ log P(yᵢ | xᵢ) + λ/2m · Σⱼ θⱼ²    (j > 0: the intercept is free)

    Parameters
    ----------
    l2 : float
        The penalty λ.
    degree : int
        The highest degree of the terms; see `chalklab.models.polynomial` for their order.
    multi_class : "multinomial" or "one_vs_rest"
    combine : "normalise" or "softmax"
        For one against the rest: divide the models' probabilities by their sum, or pass their
        scores through softmax.
    solver : "newton", "batch" or "sgd"
        Newton's method, batch gradient descent or mini-batch descent.
    step, start : float, "zeros" or "uniform"
        The step size of descent, and its first θ: zero, or uniform on [0, 1).
    batch_size, shuffle : int, bool
        For "sgd": the rows in a batch, and whether each pass takes them in a new order.
    tol, max_updates : float, int; None for the solver's own
        When to stop. With `tol=0` the solver makes exactly `max_updates` updates.
    random_state : int
        Seeds the uniform start and the shuffling.

    Attributes
    ----------
    classes_ : (classes,)
    theta_ : (models, terms)
        One row for two classes, otherwise one for each; `intercept_` and `coef_` are its parts.
    cost_history_, n_updates_, stop_reasons_ : lists, with an entry for each problem solved
        J at the start and after each update; the number of updates; a key of `STOP_REASONS`.
    converged_ : bool
        Whether every problem converged. If not, `fit` also warns.

    Examples
    --------
    >>> model = LogisticRegression().fit([[0], [0], [1], [1], [1]], [0, 1, 0, 1, 1])
    >>> model.predict_proba([[1]]).round(3), model.stop_reasons_
    (array([[0.333, 0.667]]), ['converged'])
    """

    _rules: ClassVar = {
        "l2": NOT_NEGATIVE,
        "degree": whole(1),
        "multi_class": one_of("multinomial", "one_vs_rest"),
        "combine": one_of("normalise", "softmax"),
        "solver": one_of(*LIMITS),
        "step": POSITIVE,
        "batch_size": whole(1),
        "shuffle": BOOLEAN,
        "start": one_of("zeros", "uniform"),
        "tol": NOT_NEGATIVE | NONE,
        "max_updates": whole(0) | NONE,
        "random_state": whole(0),
    }

    def __init__(
        self,
        l2: float = 0.0,
        degree: int = 1,
        multi_class: str = "multinomial",
        combine: str = "normalise",
        solver: str = "newton",
        step: float = 0.1,
        batch_size: int = 10,
        shuffle: bool = True,
        start: str = "zeros",
        tol: float | None = None,
        max_updates: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.l2 = l2
        self.degree = degree
        self.multi_class = multi_class
        self.combine = combine
        self.solver = solver
        self.step = step
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.start = start
        self.tol = tol
        self.max_updates = max_updates
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X`, (rows, features), sparse or dense, and the labels `y`, (rows,)."""
        X, y, weights = as_copies(*self._training_data(X, y, accept_sparse="csr"), sample_weight)
        classes, codes = encode_labels(y)
        if len(classes) < 2:
            raise ChalklabError(f"Logistic regression needs two classes, not one class: {y[0]}.")
        self.classes_ = classes
        one_hot = codes == np.arange(len(classes))[:, None]
        problems = [one_hot]
        if self._is_one_vs_rest:
            problems = [np.array([~own, own]) for own in one_hot]
        l2 = self.l2
        if weights is not None:  # J is a mean, so this leaves it as it is
            l2, weights = l2 / weights.mean(), weights / weights.mean()
        with one_blas_thread():
            solve = self._newton if self.solver == "newton" else self._gradient_descent
            self.origin_, results = solve(X, problems, l2, weights)
        self.centred_theta_ = np.vstack([result.weights for result in results])
        self.cost_history_ = [result.costs for result in results]
        self.stop_reasons_ = [result.reason for result in results]
        if not self.converged_:
            reasons = sorted(set(self.stop_reasons_) - {"converged"})
            why = ". Also, ".join(f"{STOP_REASONS[reason]} ({reason})" for reason in reasons)
            warnings.warn(f"The fit did not converge: {why}.", ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return P(class | x), (rows, classes)."""
        return softmax(self._logits(X)).T

    def predict_log_proba(self, X: Any) -> Floats:
        """Return log P(class | x), (rows, classes)."""
        return log_softmax(self._logits(X), axis=0).T

    @property
    def n_updates_(self) -> list[int]:
        return [len(costs) - 1 for costs in self.cost_history_]

    @property
    def converged_(self) -> bool:
        return all(reason == "converged" for reason in self.stop_reasons_)

    def term_names(self, feature_names: Sequence[str]) -> list[str]:
        """Name the columns of `theta_`."""
        return polynomial.term_names(list(feature_names), self.degree)

    def standard_errors(self, X: Any, y: Any, sample_weight: Any = None) -> Floats:
        """Return the standard errors of `theta_`, given the training rows.

        They come from the inverse Hessian of the cost, penalty included. They are infinite where
        the rows do not determine θ: under separation, and for collinear terms with no penalty.
        """
        scores = self.decision_function(X)
        if len(y) != len(scores):
            raise ChalklabError(f"X has {len(scores):,} rows but y has {len(y):,}.")
        models = 1 if self._is_one_vs_rest else len(self.centred_theta_)
        if models * self.centred_theta_.shape[1] > MAX_COVARIANCE:
            raise ChalklabError(f"Standard errors are limited to {MAX_COVARIANCE:,} parameters.")
        X = dense(self._query_data(X, accept_sparse="csr"))
        by_problem = scores.T.reshape(len(self.stop_reasons_), models, -1)
        probabilities = [softmax(class_scores(own)) for own in by_problem]
        weights = checked_weights(sample_weight, len(y))
        w = np.ones(len(y)) if weights is None else weights
        with one_blas_thread():
            errors = standard_errors(X, probabilities, w, self.degree, self.l2, max_condition(0))
        errors[np.repeat(self.stop_reasons_, models) == "separation"] = np.inf
        return errors

    @property
    def _is_one_vs_rest(self) -> bool:
        return self.multi_class == "one_vs_rest" and len(self.classes_) > 2

    @property
    def _limits(self) -> tuple[float, int]:
        """`tol` and `max_updates`, with the solver's own in place of None."""
        tol, cap = LIMITS[self.solver]
        return (
            tol if self.tol is None else self.tol,
            cap if self.max_updates is None else self.max_updates,
        )

    def _logits(self, X: Any) -> Floats:
        """Return log probabilities up to a constant for each row, (classes, rows)."""
        scores = self._scores(X)
        normalise = self._is_one_vs_rest and self.combine == "normalise"
        return log_expit(scores) if normalise else scores

    def _newton(
        self,
        X: Any,
        problems: list[OneHot],
        l2: float,
        w: Floats | None,
        limits: tuple[float, int] | None = None,
    ) -> tuple[Floats, list[SolverResult]]:
        """Return an origin inside the data, and each problem's θ about it."""
        design = make_design(X, self.degree, l2, max_condition(l2))
        w = np.ones(X.shape[0]) if w is None else w
        results = [newton(design, own, w, l2 > 0, *(limits or self._limits)) for own in problems]
        return design.origin, [r._replace(weights=design.centred_theta(r.weights)) for r in results]

    def _gradient_descent(
        self, X: Any, problems: list[OneHot], l2: float, w: Floats | None
    ) -> tuple[Floats, list[SolverResult]]:
        """Return the origin 0, and each problem's θ by descent in the features' own units."""
        if sparse.issparse(X) and self.degree == 1:
            terms = sparse.hstack([np.ones((X.shape[0], 1)), X], format="csr")
        else:
            polynomial.monomials(X.shape[1], self.degree)  # refuses too many before the copy
            terms = np.ascontiguousarray(polynomial.expand(dense(X), self.degree))
        random, results = check_random_state(self.random_state), []
        batch_size = self.batch_size if self.solver == "sgd" else X.shape[0]
        for one_hot in problems:
            y = (one_hot[1] if len(one_hot) == 2 else one_hot.T).astype(float)
            with np.errstate(over="ignore", invalid="ignore"):
                theta, costs, stopped = self._descend((terms, y, l2, w), batch_size, random)
            reason = self._why_it_stopped(X, one_hot, l2, w, costs[-1]) if stopped else "cap"
            short = reason in ("cap", "stalled") and batch_size >= len(y)
            if short and self._oscillates(theta, (terms, y, l2, w), costs):
                reason = "oscillating"
            results.append(SolverResult(np.atleast_2d(theta.T), costs, reason))
        return np.zeros(X.shape[1]), results

    def _descend(
        self, data: Batch, batch_size: int, random: np.random.RandomState
    ) -> tuple[Floats, Floats, bool]:
        """Repeat θ ← θ − step · ∇J(θ), until a pass over the rows changes J by at most `tol`.

        Batch descent is the case of one batch. Return θ, J at the start and after each update,
        and whether the stop rule fired.
        """
        X, y, *_ = data
        (tol, cap), shape = self._limits, (X.shape[1], *y.shape[1:])
        per_pass = math.ceil(len(y) / batch_size)
        batches = _batches(data, batch_size, random if self.shuffle else None)
        theta = random.uniform(size=shape) if self.start == "uniform" else np.zeros(shape)
        costs = [cost(theta, *data)]
        for update, batch in enumerate(islice(batches, cap), 1):
            theta = theta - self.step * gradient(theta, *batch)
            ends_pass = update % per_pass == 0
            measured = ends_pass or update == cap or len(y) <= FEW_ROWS
            costs.append(cost(theta, *data) if measured else costs[-1])
            if not math.isfinite(costs[-1]):
                break
            if ends_pass and tol > 0 and abs(costs[-1] - costs[-1 - per_pass]) <= tol:
                return theta, np.array(costs), True
        if not (math.isfinite(costs[-1]) and np.isfinite(theta).all()):
            advice = "lower it, or use solver='newton'"
            raise SettingError("step", f"{self.step} makes θ overflow: {advice}")
        return theta, np.array(costs), False

    def _why_it_stopped(
        self, X: Any, one_hot: OneHot, l2: float, w: Floats | None, last_cost: float
    ) -> str:
        """The stop rule also fires on a plateau or in mid-swing, so ask Newton for the optimum."""
        _, (best,) = self._newton(X, [one_hot], l2, w, LIMITS["newton"])
        if best.reason == "separation":
            return "separation"
        near = abs(last_cost - best.costs[-1]) <= NEAR_OPTIMUM * best.costs[-1]
        return "converged" if near and best.reason == "converged" else "stalled"

    def _oscillates(self, theta: Floats, data: Batch, costs: Floats) -> bool:
        """Say whether batch descent overshoots: the cost rose lately, or θ is about to turn."""
        slope = gradient(theta, *data)
        turns_back = np.sum(slope * gradient(theta - self.step * slope, *data)) < -1e-20
        return bool(turns_back or (np.diff(costs[-20:]) > 1e-12).any())


def _batches(data: Batch, size: int, shuffler: np.random.RandomState | None) -> Iterator[Batch]:
    """Yield batches for ever, each with its share of the penalty."""
    X, y, l2, w = data
    rows = len(y)
    if size >= rows:
        yield from repeat(data)
    while True:
        order = slice(None) if shuffler is None else shuffler.permutation(rows)
        terms, targets, weights = X[order], y[order], None if w is None else w[order]
        for start in range(0, rows, size):
            batch = slice(start, start + size)
            penalty = l2 * min(size, rows - start) / rows
            yield terms[batch], targets[batch], penalty, None if weights is None else weights[batch]
