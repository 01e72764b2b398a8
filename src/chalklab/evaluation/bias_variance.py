"""Expected error = σ² + bias² + variance, by simulation and in closed form.

The training x stay fixed, and y = truth(x) + N(0, σ²) is drawn afresh.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.models.linear_refits import fit_quietly, is_plain_linear
from chalklab.models.smoothers import Smoother
from chalklab.rules import NOT_NEGATIVE, check, whole

Truth = Callable[[Floats], Floats]  # (rows, features) -> (rows,)
BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Decomposition:
    """The expected squared error on a new observation. Arrays have one value for each query."""

    noise: float
    mean_prediction: Floats
    bias_squared: Floats
    variance: Floats

    @property
    def expected_error(self) -> Floats:
        return self.noise + self.bias_squared + self.variance


@dataclass(frozen=True)
class Simulation(Decomposition):
    """The same terms from repeated fits, with each fit's own result."""

    predictions: Floats  # (replications, queries)
    losses: Floats  # (replications,) mean squared error on a fresh sample at the queries


def closed_form(model: Any, X: Any, truth: Truth, sigma: float, *, at: Any = None) -> Decomposition:
    """Decompose the error of a model that is linear in y, at the rows `at` or else at X.

        mean prediction = Σᵢ w(xᵢ, x) truth(xᵢ)        variance = σ² Σᵢ w(xᵢ, x)²

    >>> from chalklab.models import LinearModel
    >>> flat = closed_form(LinearModel(degree=0), [[-1], [1]], lambda X: X[:, 0], sigma=2)
    >>> flat.noise, flat.bias_squared.round(9), flat.variance.round(9)
    (4.0, array([1., 1.]), array([2., 2.]))
    """
    if not (is_plain_linear(model) or (isinstance(model, Smoother) and not model.tunes_itself)):
        raise ChalklabError(
            "The closed form needs LinearModel without l2, or a smoother whose smoothness is "
            "given. Use simulate for other models."
        )
    X, at, signal, target = _setting(X, at, truth, sigma)
    noiseless = fit_quietly(model, X, signal)
    if is_plain_linear(model):
        squared_weights = noiseless.leverages(at)
    else:
        blocks = np.array_split(at, min(len(at), 1 + len(at) * len(X) // BLOCK_CELLS))
        squared_weights = np.concatenate([np.square(noiseless.weights(b)).sum(1) for b in blocks])
    mean = noiseless.predict(at)
    return Decomposition(float(sigma**2), mean, (mean - target) ** 2, sigma**2 * squared_weights)


def simulate(
    model: Any,
    X: Any,
    truth: Truth,
    sigma: float,
    *,
    at: Any = None,
    replications: int = 2_000,
    random_state: int = 0,
) -> Simulation:
    """Decompose any regressor's error by fitting it to many noisy samples."""
    check("replications", replications, whole(2))
    X, at, signal, target = _setting(X, at, truth, sigma)
    training, testing = np.random.default_rng(random_state).spawn(2)
    samples = (training.normal(signal, sigma) for _ in range(replications))
    if is_plain_linear(model):  # x is fixed, so each fit is the same projection of its own y
        fitted = fit_quietly(model, X, signal)
        Q, at_queries = fitted.orthonormal_columns(X), fitted.orthonormal_columns(at)
        steps = np.array([np.einsum("i,ir->r", y - signal, Q) for y in samples])
        predictions = fitted.predict(at) + np.einsum("sr,qr->sq", steps, at_queries)
    else:
        predictions = np.array([fit_quietly(model, X, y).predict(at) for y in samples])
    fresh = testing.normal(target, sigma, predictions.shape)
    mean = predictions.mean(axis=0)
    return Simulation(
        noise=float(sigma**2),
        mean_prediction=mean,
        bias_squared=(mean - target) ** 2,
        variance=predictions.var(axis=0),
        predictions=predictions,
        losses=np.mean((fresh - predictions) ** 2, axis=1),
    )


def _setting(X: Any, at: Any, truth: Truth, sigma: float) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the training rows, the queries, and the true values at each."""
    check("sigma", sigma, NOT_NEGATIVE)
    X = np.asarray(X, dtype=np.float64)
    at = X if at is None else np.asarray(at, dtype=np.float64)
    return X, at, np.ravel(truth(X)), np.ravel(truth(at))
