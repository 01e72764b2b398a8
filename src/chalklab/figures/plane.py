"""A grid over two features, and the regions and contours of what a model says on it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import convolve1d

from chalklab.arrays import Floats
from chalklab.figures.chart import Area, Axis, Chart, Layer, Points

MARGIN = 0.08  # of the data's range, on each side
COARSE = 3  # steps between the points that are classified first
MAX_POINTS = 1500  # more only hide each other, and swell the file


@dataclass(frozen=True)
class Plane:
    """Evaluate a model at `grid`, then pass its answers to `regions` or `contours`."""

    x: Axis
    y: Axis
    steps: int = 160

    @classmethod
    def around(cls, points: ArrayLike, labels: Sequence[str], steps: int = 160) -> "Plane":
        """Return the plane that holds `points`, of shape (rows, 2), with a margin."""
        rows = np.asarray(points, dtype=float)
        low, high = rows.min(axis=0), rows.max(axis=0)
        margin = MARGIN * np.where(high > low, high - low, 1.0)
        limits = np.column_stack([low - margin, high + margin]).tolist()
        return cls(Axis(labels[0], limits[0]), Axis(labels[1], limits[1]), steps)

    @property
    def bounds(self) -> Any:
        return self.x.limits, self.y.limits

    @property
    def grid(self) -> Floats:
        """The points to evaluate, of shape (steps², 2)."""
        return np.stack(np.meshgrid(*self._coordinates()), axis=-1).reshape(-1, 2)

    def classify(self, predict: Callable[[Any], ArrayLike], points: ArrayLike) -> NDArray[Any]:
        """Return the labels at `grid`, asking `predict` for about a quarter of them.

        A coarse cell takes its corners' label if they agree and it holds none of `points`, around
        which small regions form. Any other is classified in full.
        """
        grid = self.grid.reshape(self.steps, self.steps, 2)
        at = np.unique([*range(0, self.steps, COARSE), self.steps - 1])
        corners = np.reshape(predict(grid[np.ix_(at, at)].reshape(-1, 2)), (len(at), len(at)))
        first = corners[:-1, :-1]
        mixed = (
            (first != corners[1:, :-1]) | (first != corners[:-1, 1:]) | (first != corners[1:, 1:])
        )
        x, y = np.asarray(points, dtype=float).T
        across, up = self._coordinates()
        mixed |= np.histogram2d(y, x, [up[at], across[at]])[0] > 0
        cell = np.minimum(np.arange(self.steps) // COARSE, len(at) - 2)
        labels, unsure = first.astype(object)[np.ix_(cell, cell)], mixed[np.ix_(cell, cell)]
        labels[unsure] = np.ravel(predict(grid[unsure]))
        return labels.ravel()

    def contours(self, values: ArrayLike, *levels: float) -> list[Floats]:
        """Return the lines along which the values at `grid` equal any of the levels."""
        generator = self._contour_generator(values)
        return [line for level in levels for line in generator.lines(level)]

    def regions(self, predicted: ArrayLike, classes: Sequence[Any]) -> list[Area]:
        """Tint the region of each class, given the labels predicted at `grid`."""
        areas = []
        for style, label in enumerate(classes):
            inside = np.reshape(np.asarray(predicted) == label, (self.steps, self.steps))
            polygons, offsets = self._contour_generator(_blurred(inside)).filled(0.45, np.inf)
            rings = [
                _corners(ring)
                for polygon, starts in zip(polygons, offsets, strict=True)
                for ring in np.split(polygon, starts[1:-1])
            ]
            areas.append(Area(rings, style=style))
        return areas

    def chart(self, layers: Sequence[Layer], *, square: bool = False, title: str = "") -> Chart:
        return Chart(self.x, self.y, layers, title=title, square=square)

    def _coordinates(self) -> list[Floats]:
        return [np.linspace(low, high, self.steps) for low, high in self.bounds]

    def _contour_generator(self, values: ArrayLike) -> Any:
        x, y = self._coordinates()
        surface = np.reshape(values, (self.steps, self.steps))
        return contour_generator(x, y, surface, line_type="Separate", fill_type="OuterOffset")


def stride_for(rows: int) -> int:
    """Return the step through the rows that leaves few enough to draw."""
    return math.ceil(rows / MAX_POINTS)


def class_points(
    points: ArrayLike, labels: ArrayLike, classes: Sequence[Any], names: Sequence[str] | None = None
) -> list[Points]:
    """Return a layer of markers per class, in the colours that `Plane.regions` gives them."""
    points, labels = np.asarray(points), np.asarray(labels)
    stride = stride_for(len(points))
    layers = []
    for style, (label, name) in enumerate(zip(classes, names or classes, strict=True)):
        x, y = points[labels == label][::stride].T
        layers.append(Points(x, y, label=str(name), style=style))
    return layers


def _corners(ring: Floats) -> Floats:
    """Drop the vertices that lie within a straight stretch, which are most of them."""
    dx, dy = np.diff(ring, axis=0).T
    one, other = dx[:-1] * dy[1:], dy[:-1] * dx[1:]
    goes_on = dx[:-1] * dx[1:] + dy[:-1] * dy[1:] > 0
    straight = goes_on & (np.abs(one - other) <= 1e-9 * np.abs(one))
    return ring[np.pad(~straight, 1, constant_values=True)]


def _blurred(inside: NDArray[np.bool_]) -> Floats:
    """Blur a region by about one grid step, so that its edge is a line and not a staircase."""
    surface = inside.astype(float)
    for axis in (0, 1, 0, 1):
        surface = convolve1d(surface, [0.25, 0.5, 0.25], axis, mode="nearest")
    return surface
