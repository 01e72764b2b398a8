"""Logistic regression, with the lectures' solvers and one that converges."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.models import newton, polynomial
from chalklab.models.base import encode_labels
from chalklab.models.descent import cost, descend, gradient, oscillates
from chalklab.models.design import Design, dense_design, make_design
from chalklab.models.hessian import hessian, inverse
from chalklab.models.newton import Fit, Truth
from chalklab.models.numerics import check_finite, softmax
from chalklab.models.scoring import LinearClassifier, ProbabilisticClassifier, class_scores, dense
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


class LogisticRegression(LinearClassifier, ProbabilisticClassifier):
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

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to `X`, (rows, features), sparse or dense, and the labels `y`, (rows,)."""
        X, y = self._training_data(X, y, accept_sparse="csr", ensure_all_finite=False)
        classes, codes = encode_labels(y)
        if len(classes) < 2:
            raise ChalklabError(f"Logistic regression needs two classes, not one class: {y[0]}.")
        self.classes_ = classes
        truth = codes == np.arange(len(classes))[:, None]
        problems = [np.array([~own, own]) for own in truth] if self._against_rest else [truth]
        tol, cap = LIMITS[self.solver]
        tol = tol if self.tol is None else self.tol
        cap = cap if self.max_updates is None else self.max_updates

        with one_blas_thread():
            if self.solver == "newton":
                design = self._design(X)
                fits = [newton.newton(design, own, self.l2 > 0, tol, cap) for own in problems]
                self.origin_ = design.origin
                self.centred_theta_ = design.centred_theta(np.vstack([f.weights for f in fits]))
            else:
                fits = self._descend(X, problems, tol, cap)
                self.origin_ = np.zeros(X.shape[1])
                self.centred_theta_ = np.vstack([fit.weights for fit in fits])
        self.cost_history_ = [fit.costs for fit in fits]
        self.stop_reasons_ = [fit.reason for fit in fits]
        if not self.converged_:
            reasons = sorted(set(self.stop_reasons_) - {"converged"})
            why = ". Also, ".join(f"{STOP_REASONS[reason]} ({reason})" for reason in reasons)
            warnings.warn(f"The fit did not converge: {why}.", ConvergenceWarning, stacklevel=2)
        return self

    @property
    def n_updates_(self) -> list[int]:
        return [len(costs) - 1 for costs in self.cost_history_]

    @property
    def converged_(self) -> bool:
        return all(reason == "converged" for reason in self.stop_reasons_)

    def term_names(self, feature_names: Sequence[str]) -> list[str]:
        """Name the columns of `theta_`."""
        return polynomial.term_names(list(feature_names), self.degree)

    def standard_errors(self, X: Any, y: Any) -> Floats:
        """Return the standard errors of `theta_`, given the training rows.

        They come from the inverse Hessian of the cost, penalty included. They are infinite where
        the rows do not determine θ: under separation, and for collinear terms with no penalty.
        """
        scores = self.decision_function(X)
        if len(y) != len(scores):
            raise ChalklabError(f"X has {len(scores):,} rows but y has {len(y):,}.")
        models = 1 if self._against_rest else len(self.centred_theta_)
        if models * self.centred_theta_.shape[1] > MAX_COVARIANCE:
            raise ChalklabError(f"Standard errors are limited to {MAX_COVARIANCE:,} parameters.")
        X = dense(self._query_data(X, accept_sparse="csr"))
        scores = scores.T.reshape(len(self.stop_reasons_), models, -1)
        with one_blas_thread():
            design = dense_design(X, self.degree, self.l2, newton.max_condition(0))
            size = design.shape[0]
            # Row i is the θ that coordinate i stands for.
            basis = design.centred_theta(np.eye(size))
            basis = polynomial.multiply_out(basis, design.origin, self.degree)
            errors = []
            for own, reason in zip(scores, self.stop_reasons_, strict=True):
                solve = inverse(hessian(design.Z, softmax(class_scores(own)), design.penalty))
                # Multinomial rows are defined to sum to zero, so each is a contrast with the mean.
                for contrast in np.eye(models) - (models > 1) / models:
                    loadings = contrast[:, None] * basis.T[:, None]
                    variances = np.einsum("tmc,tmc->t", loadings, solve(loadings))
                    unknown = design.undetermined_terms | (reason == "separation")
                    errors.append(np.where(unknown, np.inf, np.sqrt(variances)))
        return np.array(errors)

    @property
    def _against_rest(self) -> bool:
        return self.multi_class == "one_vs_rest" and len(self.classes_) > 2

    def _log_joint(self, scores: Floats) -> Floats:
        return log_expit(scores) if self._against_rest and self.combine == "normalise" else scores

    def _design(self, X: Any) -> Design:
        return make_design(X, self.degree, self.l2, newton.max_condition(self.l2))

    def _descend(self, X: Any, problems: list[Truth], tol: float, cap: int) -> list[Fit]:
        """Run the lectures' descent on each problem, in the features' own units."""
        check_finite(X)
        rows = X.shape[0]
        if sparse.issparse(X) and self.degree == 1:
            terms = sparse.hstack([np.ones((rows, 1)), X], format="csr")
        else:
            polynomial.monomials(X.shape[1], self.degree)  # refuses too many before the copy
            terms = np.ascontiguousarray(polynomial.expand(dense(X), self.degree))
        random = check_random_state(self.random_state)
        design = cache(lambda: self._design(X))
        batch_size = self.batch_size if self.solver == "sgd" else rows
        fits = []
        for truth in problems:
            y = (truth[1] if len(truth) == 2 else truth.T).astype(float)
            shape = (terms.shape[1], *y.shape[1:])
            theta, costs, stopped = descend(
                random.uniform(size=shape) if self.start == "uniform" else np.zeros(shape),
                terms,
                y,
                l2=self.l2,
                step=self.step,
                batch_size=batch_size,
                shuffler=random if self.shuffle else None,
                tol=tol,
                max_updates=cap,
            )
            reason = self._judge(design, truth, costs[-1]) if stopped else "cap"
            short = reason in ("cap", "stalled") and batch_size >= rows
            if short and oscillates(theta, terms, y, self.l2, self.step, costs):
                reason = "oscillating"
            fits.append(Fit(np.atleast_2d(theta.T), costs, reason))
        return fits

    def _judge(self, design: Callable[[], Design], truth: Truth, last_cost: float) -> str:
        """The stop rule also fires on a plateau or in mid-swing, so ask Newton for the optimum."""
        best = newton.newton(design(), truth, self.l2 > 0, *LIMITS["newton"])
        if best.reason == "separation":
            return "separation"
        near = abs(last_cost - best.costs[-1]) <= NEAR_OPTIMUM * best.costs[-1]
        return "converged" if near and best.reason == "converged" else "stalled"
