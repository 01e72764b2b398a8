"""An additive model's terms as plain records, ready to draw."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._solvers.axes import CODE, MISSING, Axis
from chalklab.models._solvers.evidence import Fit
from chalklab.models._solvers.terms import Term, spans_of
from chalklab.models.additive_variables import Variable

BAND = 1.96  # standard errors, for 95%
MAP_POINTS = 24  # at most, along each side


@dataclass(frozen=True)
class Scale:
    """One axis of a term's picture."""

    name: str
    values: list[Any]  # numbers or datetimes in rising order, or labels; None is "missing"
    discrete: bool  # whether nothing lies between the values
    unit: str = ""  # where it is not the column's own, such as "hour" or "seconds"


@dataclass(frozen=True)
class Effect:
    """What one term adds to the score. `effect`, `low` and `high` have an axis for each scale."""

    name: str  # its column in `contributions`, such as "area" or "hour × weekday"
    columns: tuple[Any, ...]
    kind: Literal["curve", "bars", "map"]
    scales: tuple[Scale, ...]
    effect: Floats
    low: Floats  # the 95% band, point by point
    high: Floats
    importance: float  # the standard deviation of its contribution over the training rows
    missing: tuple[float, float, float] | None = None  # a curve's effect, low and high at a gap
    label: Any = None  # whose score this is, among three or more classes


@dataclass(frozen=True)
class Tabulated:
    """The sum of the terms in the same variables, on a grid. Arrays have a row for each score."""

    variables: tuple[int, ...]
    grids: list[Floats]
    discrete: list[bool]
    effects: Floats
    errors: Floats
    importances: Floats

    def name(self, variables: list[Variable]) -> str:
        return " × ".join(variables[each].name for each in self.variables)

    def record(self, variables: list[Variable], score: int, label: Any) -> Effect:
        its = [variables[each] for each in self.variables]
        kind: Any = "map" if len(its) == 2 else "bars" if self.discrete[0] else "curve"
        effect, margin = self.effects[score], BAND * self.errors[score]
        table = np.array([effect, effect - margin, effect + margin])
        grids, missing = self.grids, None
        if kind == "curve" and grids[0][-1] == MISSING:
            grids, table, missing = [grids[0][:-1]], table[:, :-1], tuple(table[:, -1].tolist())
        scales = tuple(
            Scale(variable.name, variable.shown(grid), discrete, variable.unit)
            for variable, grid, discrete in zip(its, grids, self.discrete, strict=True)
        )
        columns = tuple(dict.fromkeys(each.column for each in its))
        importance = float(self.importances[score])
        name = self.name(variables)
        effect, low, high = table
        return Effect(name, columns, kind, scales, effect, low, high, importance, missing, label)


def tabulate(
    terms: list[Term], axes: list[Axis], fit: Fit, sample: list[Floats], unit: float
) -> list[Tabulated]:
    """Return every effect with its standard error. `sample` holds some of the training rows."""
    groups: dict[tuple[int, ...], list[tuple[Term, Any]]] = {}
    for term, span in zip(terms, spans_of([len(each.spectra) for each in terms]), strict=True):
        groups.setdefault(term.variables, []).append((term, np.arange(span.start, span.stop)))
    tables = []
    for variables, members in groups.items():
        shares = [term.coefficients @ term.basis(axes, sample) for term, _ in members]
        is_code = len(shares) > 1 and bool(shares[1].std() > shares[0].std() / 2)
        grids = [_grid(axes[each], len(variables) == 2) for each in variables]
        points = [each.ravel() for each in np.meshgrid(*grids, indexing="ij")]
        values = dict(zip(variables, points, strict=True))
        basis = np.concatenate([term.basis(axes, values) for term, _ in members])
        at = np.concatenate([features for _, features in members])
        variances = [
            np.sum(root[:, at].T @ root[:, at] @ basis * basis, axis=0) for root in fit.roots
        ]
        shape = -1, *map(len, grids)
        tables.append(
            Tabulated(
                variables,
                grids,
                [is_code or len(axes[each].knots) <= 4 for each in variables],
                unit * (fit.coefficients[:, at] @ basis).reshape(shape),
                unit * np.sqrt(fit.dispersion * np.maximum(variances, 0)).reshape(shape),
                unit * np.sum(shares, axis=0).std(axis=1),
            )
        )
    return tables


def _grid(axis: Axis, for_map: bool) -> Floats:
    """Return the values at which to show an effect: the knots within the data, and the levels."""
    knots, levels = axis.knots[1:-1], axis.levels
    if not for_map:
        return np.union1d(knots, levels)
    if len(knots) > MAP_POINTS + 1:
        knots = knots[np.linspace(0, len(knots) - 1, MAP_POINTS).round().astype(int)]
    commonest = levels[axis.frequencies[len(axis.shapes) :] != CODE][:MAP_POINTS]
    return np.union1d(knots, commonest)
