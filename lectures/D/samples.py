"""The lecture's two simulated samples, each with the run that was fitted to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from chalklab.arrays import Floats
from chalklab.book.item import Item, LeftOut, matrix
from chalklab.evaluation.bias_variance import closed_form
from chalklab.evaluation.run import Run
from chalklab.figures.chart import GREY, INK, Axis, Chart, Layer, Line, Points
from chalklab.models.linear import LinearModel
from chalklab.models.linear_refits import fit_quietly

from .datasets import quartic_curve, sine_curve

SINE, QUARTIC = "sine_linear", "quartic_polynomial"
NOISE = 1.0  # the σ that both samples are drawn with, whatever a model assumes
LEVEL = 0.05  # of every test
SEED = "seed=1,0"  # another seed draws other samples
DEGREES = list(range(1, 10))
MIN_ROWS = max(DEGREES) + 3

_CURVES = {"sine": sine_curve, "quartic": quartic_curve}


@dataclass(frozen=True)
class Sample:
    """A run's training rows, and the curve that they were drawn around."""

    run: Run
    X: Floats  # (rows, 1)
    y: Floats
    curve: Callable[[Floats], Floats]

    @property
    def x(self) -> Floats:
        return self.X[:, 0]

    @property
    def model(self) -> LinearModel:
        return _identifiable(self.run.estimator)

    @property
    def basis(self) -> str:
        return ", ".join(self.model.term_names()).replace("intercept", "1")

    def truth(self, X: Floats) -> Floats:
        return self.curve(X[:, 0])

    def grid(self, points: int = 200) -> Floats:
        """Return evenly spaced queries across the sample, (points, 1)."""
        return np.linspace(self.x.min(), self.x.max(), points)[:, None]

    def refit(self, **changes: Any) -> LinearModel:
        return _identifiable(fit_quietly(clone(self.model).set_params(**changes), self.X, self.y))

    def polynomials(self) -> list[LinearModel]:
        return [self.refit(degree=degree) for degree in DEGREES]

    def noiseless_params(self, model: LinearModel, X: Floats) -> Floats:
        """Return what a model estimates from the true curve itself, at `X`."""
        return fit_quietly(model, X, self.truth(X)).params_

    def expected_error(self, model: LinearModel) -> float:
        return closed_form(model, self.X, self.truth, NOISE).expected_error.mean()

    def points(self) -> Points:
        return Points(self.x, self.y, "sample", GREY)

    def true_line(self, points: int = 200) -> Line:
        grid = self.grid(points)
        return Line(grid[:, 0], self.truth(grid), "true curve", INK, thin=True)


def sine(item: Item, variant: str = "") -> Sample:
    return _sample(item, f"{SINE}.{variant}" if variant else SINE, "sine")


def quartic(item: Item) -> Sample:
    return _sample(item, QUARTIC, "quartic")


def xy_chart(layers: list[Layer]) -> Chart:
    return Chart(Axis("x"), Axis("y"), layers)


def degree_chart(layers: list[Layer]) -> Chart:
    return Chart(Axis("degree d", ticks=DEGREES), Axis("mean squared error", log=True), layers)


def best_degree(errors: Any) -> int:
    return DEGREES[int(np.argmin(errors))]


def mean_square(differences: Floats) -> float:
    return float(np.mean(differences**2))


def _identifiable(model: LinearModel) -> LinearModel:
    if model.collinear_.any():
        raise LeftOut(model.caveats()[0])
    return model


def _sample(item: Item, name: str, dataset: str) -> Sample:
    run = item.run(name, LinearModel, ["x"])
    data = run.settings.data
    if data.source.builtin != dataset or data.kind != "numbers":
        raise LeftOut(f"it needs {name} to use the {dataset} sample, with data.kind numbers")
    if run.estimator.l2:
        raise LeftOut(f"it needs model.l2 of {name} to be 0: a penalty biases the estimates")
    if len(run.train.y) < max(MIN_ROWS, len(run.estimator.params_) + 2):
        raise LeftOut(f"it needs {name} to train on more than {len(run.train.y)} rows")
    return Sample(run, matrix(run.train), run.train.y.astype(float), _CURVES[dataset])
