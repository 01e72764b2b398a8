"""An additive model's terms as plain records, ready to draw."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive.bases import MISSING, Kind, VariableBasis
from chalklab.models._additive.evidence import posterior
from chalklab.models._additive.fit import AdditiveFit
from chalklab.models._additive.terms import PARAMETRIC, Term, feature_spans, features_of
from chalklab.models._additive.variables import Variable

BAND = 1.96  # standard errors, for 95%
IMPORTANCE_ROWS = 2_000
MIN_POOLED_EDF, VAGUE_VARIANCE = 3, 4.0  # see `_roots_for_bands`
MAP_POINTS = 24  # at most, along each side


@dataclass(frozen=True)
class EffectAxis:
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
    scales: tuple[EffectAxis, ...]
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
            EffectAxis(variable.name, variable.shown(grid), discrete, variable.unit)
            for variable, grid, discrete in zip(its, grids, self.discrete, strict=True)
        )
        columns = tuple(dict.fromkeys(each.column for each in its))
        importance = float(self.importances[score])
        name = self.name(variables)
        effect, low, high = table
        return Effect(name, columns, kind, scales, effect, low, high, importance, missing, label)


def tabulate(model: AdditiveFit, unit: float) -> list[Tabulated]:
    """Return every effect with its standard error, both multiplied by `unit`."""
    terms, bases, fit = model.terms, model.bases, model.fit
    rows = model.rows.sample(IMPORTANCE_ROWS)
    sample = features_of(terms, bases)(rows.values, len(rows))
    groups: dict[tuple[int, ...], list[tuple[Term, slice]]] = {}
    for term, span in zip(terms, feature_spans(terms), strict=True):
        groups.setdefault(term.variables, []).append((term, span))
    tables, roots = [], _roots_for_bands(model)
    for variables, members in groups.items():
        contributions = [term.coefficients @ sample[span] for term, span in members]
        grids = [_grid(bases[each], for_map=len(variables) == 2) for each in variables]
        points = [each.ravel() for each in np.meshgrid(*grids, indexing="ij")]
        values = dict(zip(variables, points, strict=True))
        features = features_of([term for term, _ in members], bases)(values, len(points[0]))[1:]
        at = np.concatenate([np.arange(span.start, span.stop) for _, span in members])
        covariances = (root[:, at].T @ root[:, at] for root in roots)
        variances = [np.sum(each @ features * features, axis=0) for each in covariances]
        effects = fit.coefficients[:, at] @ features
        is_code = len(variables) == 1 and _is_jagged(effects[:, grids[0] != MISSING])
        shape = -1, *map(len, grids)
        tables.append(
            Tabulated(
                variables,
                grids,
                [bool(is_code) or not bases[each].is_curve for each in variables],
                unit * effects.reshape(shape),
                unit * np.sqrt(fit.dispersion * np.maximum(variances, 0)).reshape(shape),
                unit * np.sum(contributions, axis=0).std(axis=1),
            )
        )
    return tables


def _roots_for_bands(model: AdditiveFit) -> list[Floats]:
    """Return roots of the covariance, with a vague prior where a penalty is itself in doubt.

    A slope, a gap's effect or a few categories say little about their own prior variance. Taking
    the fitted one as given would put a band of no width around an effect that was shrunk away.
    """
    prior, edf = model.fit.prior, model.fit.edf
    in_doubt = np.isin(prior.kinds, PARAMETRIC) & (edf @ prior.A < MIN_POOLED_EDF)
    tau = np.where(in_doubt, np.maximum(prior.tau, VAGUE_VARIANCE), prior.tau)
    return posterior(model.fit.grams.astype(float), prior.A @ tau)[0]


def _is_jagged(effects: Floats) -> bool:
    """Von Neumann's ratio is 2 where neighbours are unrelated, and near 0 on a smooth curve."""
    return effects.shape[1] >= 8 and np.mean(np.diff(effects) ** 2) > 1.2 * effects.var(1).mean()


def _grid(basis: VariableBasis, for_map: bool) -> Floats:
    """Return the values at which to show an effect: the knots within the data, and the levels."""
    knots, levels = basis.knots[1:-1], basis.levels
    if not for_map:
        return np.union1d(knots, levels)
    if len(knots) > MAP_POINTS + 1:
        knots = knots[np.linspace(0, len(knots) - 1, MAP_POINTS).round().astype(int)]
    commonest = levels[basis.kinds[len(basis.shapes) :] != Kind.CODE][:MAP_POINTS]
    return np.union1d(knots, commonest)
