"""An additive model's terms as curves, bar charts and maps, in the columns' own units."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from chalklab.evaluation.comparison.details import Effect, Terms, Values
from chalklab.evaluation.comparison.results import Comparison
from chalklab.figures.chart import (
    Axis,
    Band,
    Chart,
    Figure,
    Guide,
    Heatmap,
    Intervals,
    Layer,
    Line,
)
from chalklab.figures.standard import distinct_names
from chalklab.report.pages import number

MOST_TERMS, LEAST_IMPORTANCE = 12, 0.03  # as a share of the leading term's
MOST_SERIES, MOST_BARS = 4, 16
LONG_TAIL, FEWEST_POINTS = 0.6, 10  # the share of a curve's range that its last step may take
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)


def effect_axis(found: Comparison) -> Axis:
    """Say what a term changes. On a logarithmic scale that is a percentage."""
    terms = found.details.terms
    if not found.details.confusion:
        is_log = terms is not None and terms.scale == "log target"
        return Axis(f"change in {found.settings.target}", percent=is_log)
    if found.positive is None:
        return Axis("change in the class's log probability")
    return Axis(f"change in the log odds of {found.positive!r}")


def importance_of(records: list[Effect]) -> float:
    """Return the standard deviation of a term's contribution; of several classes, their RMS."""
    return float(np.sqrt(np.mean([each.importance**2 for each in records])))


def term_figures(terms: Terms, change: Axis) -> dict[str, Figure]:
    least = LEAST_IMPORTANCE * importance_of(terms.effects[0])
    shown = [each for each in terms.effects[:MOST_TERMS] if importance_of(each) > least]
    return {f"term_{at}": _figure(each, change) for at, each in enumerate(shown, 1)}


def _figure(records: list[Effect], change: Axis) -> Figure:
    classes, name = len(records), records[0].name
    most = 1 if records[0].kind == "map" else MOST_SERIES
    places = sorted(np.argsort([-each.importance for each in records], kind="stable")[:most])
    records = [_as_shares(records[at]) if change.percent else records[at] for at in places]
    stamp = f"The {MOST_SERIES} classes that it moves most." * (classes > MOST_SERIES)
    if records[0].kind == "map":
        name += f", for {records[0].label}" * (classes > 1)
        if not (slices := _slices(records[0])):
            chart, stamp = _map(records[0], change)
            return Figure(name, f"A map of the {change.label} by {name}.", [chart], stamp=stamp)
        records, places, stamp = slices, list(range(len(slices))), ""
    by_style = dict(zip(map(int, places), records, strict=True))  # a class keeps its colour
    chart, more = (_curves if records[0].kind == "curve" else _bars)(by_style, change)
    alt = f"The {change.label} by {name}, with its 95% band."
    return Figure(name, alt, [chart], stamp=f"{stamp} {more}".strip())


def _as_shares(term: Effect) -> Effect:
    effect, low, high = np.expm1([term.effect, term.low, term.high])
    missing = term.missing and tuple(np.expm1(term.missing))
    return replace(term, effect=effect, low=low, high=high, missing=missing)


def _slices(term: Effect) -> list[Effect]:
    """Return a pair as a series for each value of one column, if that has few. Bands then show."""
    across = int(np.argmin([len(scale.values) for scale in term.scales]))
    few, along = term.scales[across], term.scales[1 - across]
    if len(few.values) > MOST_SERIES:
        return []
    parts = zip(
        *(np.moveaxis(a, across, 0) for a in (term.effect, term.low, term.high)), strict=True
    )
    like = replace(term, kind="bars" if along.discrete else "curve", scales=(along,))
    return [
        replace(like, effect=effect, low=low, high=high, label=f"{few.name} = {value}")
        for value, (effect, low, high) in zip(_names(few.values), parts, strict=True)
    ]


def _curves(series: dict[int, Effect], change: Axis) -> tuple[Chart, str]:
    first = series[min(series)]
    scale = first.scales[0]
    known = [at for at, value in enumerate(scale.values) if value is not None]
    x, axis = _positions([scale.values[at] for at in known], _title(scale))
    stamps = []
    if not axis.log and len(x) >= FEWEST_POINTS and x[-1] - x[-2] > LONG_TAIL * np.ptp(x):
        shown, end = _names([scale.values[at] for at in known[-2:]])
        stamps.append(f"Not drawn: the thin tail from {shown} to {end}.")
        x, known = x[:-1], known[:-1]
    layers: list[Layer] = [Guide("y", 0)]
    for style, term in series.items():
        layers.append(Band(x, term.low[known], term.high[known], style=style))
        layers.append(Line(x, term.effect[known], _label(term), style))
    if len(series) == 1 and first.missing:
        effect, low, high = (_amount(each, change) for each in first.missing)
        stamps.append(f"Where it is missing: {effect} ({low} to {high}).")
    return Chart(axis, change, layers), " ".join(stamps)


def _bars(series: dict[int, Effect], change: Axis) -> tuple[Chart, str]:
    first = series[min(series)]
    scale = first.scales[0]
    sizes = np.max([np.abs(term.effect) for term in series.values()], axis=0)
    most = MOST_BARS if len(series) == 1 else 2 * MOST_BARS // (len(series) + 1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    if isinstance(scale.values[0], str) and len(shown) > 2:  # labels have no order of their own
        shown = shown[np.argsort(-first.effect[shown], kind="stable")]
    names = distinct_names(np.array(_names(scale.values))[shown].tolist(), 36)
    layers: list[Layer] = [Guide("x", 0)]
    for style, term in series.items():
        effect, low, high = term.effect[shown], term.low[shown], term.high[shown]
        layers.append(Intervals(names, effect, low, high, _label(term), style, bars=True))
    stamp = f"The {len(shown)} strongest of {len(sizes):,} values." * (len(shown) < len(sizes))
    if len(series) == 1 and len(sizes) == 2:  # each bar alone is only a part of the effect
        before, after = first.effect
        whole = (after - before) / (1 + before if change.percent else 1)
        stamp = f"From {names[0]} to {names[1]}: {_amount(whole, change)}."
    return Chart(change, Axis(), layers), stamp


def _map(term: Effect, change: Axis) -> tuple[Chart, str]:
    """The longer side runs across, and numbers rise upwards."""
    across = int(np.argmax([len(scale.values) for scale in term.scales]))
    x, y = term.scales[across], term.scales[1 - across]
    values = np.moveaxis(term.effect, across, 1) * (100 if change.percent else 1)
    rows, columns = (distinct_names(_names(scale.values)) for scale in (y, x))
    if not y.discrete:
        values, rows = values[::-1], rows[::-1]
    reach = float(np.abs(values).max()) or 1
    decimals = int(np.clip(1 - np.floor(np.log10(reach)), 0, 12))
    label = change.label + ", %" * change.percent
    cells = Heatmap(values, rows, columns, label, f"z,.{decimals}f", (-reach, reach))
    margins = (term.high - term.low) / 2
    usual, most = (_amount(each, change) for each in (np.median(margins), margins.max()))
    return Chart(Axis(_title(x)), Axis(_title(y)), [cells]), f"95% band: ±{usual}, at most ±{most}."


def _positions(values: list[Any], title: str) -> tuple[Values, Axis]:
    if isinstance(values[0], datetime):
        days = np.array([(each - _EPOCH) / _DAY for each in values])
        ticks = np.linspace(days[0], days[-1], 4)
        names = _names([_EPOCH + day * _DAY for day in ticks])
        return days, Axis(title, ticks=ticks.tolist(), tick_labels=names)
    # The values are quantiles. On a linear axis, a long tail would squeeze most rows into a corner.
    x = np.array(values, dtype=float)
    is_skewed = x[0] > 0 and x[-1] - np.median(x) > 10 * (np.median(x) - x[0]) and x[-1] > 20 * x[0]
    return x, Axis(title, log=bool(is_skewed))


def _names(values: list[Any]) -> list[str]:
    """Write the values as briefly as tells them apart."""
    known = [each for each in values if each is not None]
    forms: list[Any] = [str]
    if known and isinstance(known[0], datetime):
        forms = [lambda each, end=end: str(each)[:end] for end in (7, 10, 16, 26)]
    elif known and isinstance(known[0], float):
        forms = [lambda each, digits=digits: _numeral(each, digits) for digits in range(3, 16)]
    form = next((f for f in forms if len(set(map(f, known))) == len(known)), forms[-1])
    return ["(missing)" if each is None else form(each) for each in values]


def _numeral(value: float, digits: int) -> str:
    return f"{value:.0f}".replace("-", "−") if value.is_integer() else number(value, digits)


def _title(scale: Any) -> str:
    """The figure's own title has the name, so one that ends in brackets gives way to the unit."""
    name = str(scale.name)
    return (
        name if not scale.unit else scale.unit if name.endswith(")") else f"{name} ({scale.unit})"
    )


def _label(term: Effect) -> str:
    return "" if term.label is None else str(term.label)


def _amount(value: float, change: Axis) -> str:
    return f"{number(100 * float(value), 2)}%" if change.percent else number(float(value))
