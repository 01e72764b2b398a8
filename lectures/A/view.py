"""The plane of a run's two features, on which most of this lecture's figures are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklab.arrays import Floats
from chalklab.book.item import Item, LeftOut
from chalklab.evaluation.run import Run
from chalklab.figures.chart import INK, Area, Dash, Figure, Layer, Paths, Points
from chalklab.figures.plane import Plane, class_points

PETALS = ["petal length", "petal width"]  # the two features of iris that the lecture draws


@dataclass(frozen=True)
class View:
    """The axes follow the dataset's order of columns, whatever order the model takes them in."""

    run: Run
    columns: list[str]
    plane: Plane

    @classmethod
    def of(cls, item: Item, name: str, model: type, features: Sequence[str] = ()) -> "View":
        run = item.numeric_run(name, model, features)
        columns = run.axis_columns
        if len(columns) != 2:
            raise LeftOut(f"it needs {name} to have two features")
        labels = [run.axis_label(column) for column in columns]
        return cls(run, columns, Plane.around(run.train.X[columns].to_numpy(), labels))

    def beside(self, other: "View") -> "View":
        """Return this run on the axes of another, so that the two can be compared."""
        if self.columns != other.columns:
            names = f"{self.run.settings.name} and {other.run.settings.name}"
            raise LeftOut(f"it needs {names} to have the same features")
        return replace(self, plane=other.plane)

    @cached_property
    def points(self) -> Floats:
        """The training rows as (x, y)."""
        return self.run.train.X[self.columns].to_numpy(dtype=float)

    @cached_property
    def grid(self) -> Floats:
        """The plane's grid, ready for the model."""
        return self.for_model(self.plane.grid)

    @property
    def model(self) -> Any:
        return self.run.estimator

    @property
    def classes(self) -> list[Any]:
        return self.model.classes_.tolist()

    @property
    def names(self) -> list[str]:
        return [class_name(label) for label in self.classes]

    def for_model(self, points: ArrayLike) -> Floats:
        """Put points given as (x, y) into the model's order of features."""
        order = [self.columns.index(column) for column in self.run.train.X.columns]
        return np.atleast_2d(np.asarray(points, dtype=float))[:, order]

    def regions(self, predicted: ArrayLike) -> list[Area]:
        """Tint each class's region, given the predictions at `grid`."""
        return self.plane.regions(predicted, self.classes)

    def boundary(self, model: Any, label: str, dash: Dash = "solid") -> Paths:
        """Return the lines along which the two likeliest classes are equally likely."""
        scores = model.predict_log_proba(self.grid).T
        # With two classes, one's outline is the other's.
        outlined = range(1, len(scores))
        leads = [scores[own] - np.delete(scores, own, axis=0).max(axis=0) for own in outlined]
        lines = [line for lead in leads for line in self.plane.contours(lead, 0)]
        return Paths(lines, label if lines else f"{label} (none in view)", INK, dash)

    def figure(self, title: str, shows: str, *layers: Layer, square: bool = False) -> Figure:
        """Draw the rows with `layers`. `shows` completes the description for a screen reader."""
        x, y = self.columns
        alt = f"{len(self.points)} rows by {x} and {y}, marked by class{shows and ', '}{shows}."
        rows = class_points(self.points, self.run.train.y, self.classes, self.names)
        return Figure(title, alt, [self.plane.chart([*rows, *layers], square=square)])


def class_name(label: Any) -> str:
    return label if isinstance(label, str) else f"class {label}"


def rings(points: ArrayLike, label: str) -> Points:
    x, y = np.reshape(points, (-1, 2)).T
    return Points(x, y, label, INK, "ring")


def star(point: Sequence[float]) -> Points:
    return Points([point[0]], [point[1]], "query", INK, "star")
