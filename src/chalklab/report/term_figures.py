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
    Dash,
    Figure,
    Guide,
    Heatmap,
    Intervals,
    Layer,
    Line,
)
from chalklab.report.pages import number

MAX_TERMS, MIN_IMPORTANCE = 12, 0.03  # as a share of the leading term's
MAX_SERIES, MAX_BARS = 4, 16
LONG_TAIL, MIN_POINTS = 0.6, 10  # the share of a curve's range that its last step may take
MAP_TICKS = 5  # along a column of numbers or dates
DASHES: list[Dash] = ["solid", "dashed", "dashdot", "dotted"]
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
    least = MIN_IMPORTANCE * importance_of(terms.effects[0])
    shown = [each for each in terms.effects[:MAX_TERMS] if importance_of(each) > least]
    return {f"term_{at}": _figure(each, change) for at, each in enumerate(shown, 1)}


def _figure(records: list[Effect], change: Axis) -> Figure:
    classes, name = len(records), records[0].name
    most = 1 if records[0].kind == "map" else MAX_SERIES
    places = sorted(np.argsort([-each.importance for each in records], kind="stable")[:most])
    records = [_as_relative_change(records[at]) if change.percent else records[at] for at in places]
    stamp = f"The {MAX_SERIES} classes that it affects most." if classes > MAX_SERIES else ""
    if records[0].kind == "map":
        if classes > 1:
            name += f", for {records[0].label}"
        if not (slices := _slices(records[0])):
            chart, stamp = _map(records[0], change)
            return Figure(name, f"A map of the {change.label} by {name}.", [chart], stamp=stamp)
        records, places, stamp = slices, list(range(len(slices))), ""
    by_style = dict(zip(map(int, places), records, strict=True))  # a class keeps its colour
    chart, more = (_curves if records[0].kind == "curve" else _bars)(by_style, change)
    alt = f"The {change.label} by {name}, with its 95% band."
    return Figure(name, alt, [chart], stamp=f"{stamp} {more}".strip())


def _as_relative_change(term: Effect) -> Effect:
    effect, low, high = np.expm1([term.effect, term.low, term.high])
    missing = term.missing and tuple(np.expm1(term.missing))
    return replace(term, effect=effect, low=low, high=high, missing=missing)


def _slices(term: Effect) -> list[Effect]:
    """Return a pair as a series for each value of one column, if that has few. Bands then show."""
    across = int(np.argmin([len(scale.values) for scale in term.scales]))
    few, along = term.scales[across], term.scales[1 - across]
    if len(few.values) > MAX_SERIES:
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
    if not axis.log and len(x) >= MIN_POINTS and x[-1] - x[-2] > LONG_TAIL * np.ptp(x):
        shown, end = _names([scale.values[at] for at in known[-2:]])
        stamps.append(f"Not drawn: the thin tail from {shown} to {end}.")
        x, known = x[:-1], known[:-1]
    layers: list[Layer] = [Guide("y", 0)]
    for dash, (style, term) in zip(DASHES, series.items(), strict=False):
        layers.append(Band(x, term.low[known], term.high[known], style=style))
        layers.append(Line(x, term.effect[known], _label(term), style, dash))
    if len(series) == 1 and first.missing:
        effect, low, high = (_amount(each, change) for each in first.missing)
        stamps.append(f"Where it is missing: {effect} ({low} to {high}).")
    axis.limits = x[0], x[-1]  # a margin could show a tick at hour 25
    return Chart(axis, change, layers), " ".join(stamps)


def _bars(series: dict[int, Effect], change: Axis) -> tuple[Chart, str]:
    first = series[min(series)]
    scale = first.scales[0]
    sizes = np.max([np.abs(term.effect) for term in series.values()], axis=0)
    most = MAX_BARS if len(series) == 1 else 2 * MAX_BARS // (len(series) + 1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    if isinstance(scale.values[0], str) and len(shown) > 2:  # labels have no order of their own
        shown = shown[np.argsort(-first.effect[shown], kind="stable")]
    names = np.array(_names(scale.values))[shown].tolist()
    layers: list[Layer] = [Guide("x", 0)]
    for style, term in series.items():
        effect, low, high = term.effect[shown], term.low[shown], term.high[shown]
        layers.append(Intervals(names, effect, low, high, _label(term), style, bars=True))
    stamp = (
        f"The {len(shown)} strongest of {len(sizes):,} values." if len(shown) < len(sizes) else ""
    )
    if len(series) == 1 and len(sizes) == 2:  # each bar alone is only a part of the effect
        before, after = first.effect
        whole = (after - before) / (1 + before if change.percent else 1)
        stamp = f"From {names[0]} to {names[1]}: {_amount(whole, change)}."
    return Chart(change, Axis(), layers), stamp


def _map(term: Effect, change: Axis) -> tuple[Chart, str]:
    """Categories run down, where their names have room, and numbers rise upwards."""
    down = max(range(2), key=lambda at: _room_for_names(term.scales[at]))
    x, y = term.scales[1 - down], term.scales[down]
    values = np.moveaxis(term.effect, down, 0) * (100 if change.percent else 1)
    inner = values[np.ix_(_inner_places(y), _inner_places(x))]
    reach = float(min(np.abs(values).max(), 1.25 * np.abs(inner).max())) or 1
    rows, columns = _names(y.values), _names(x.values)
    if not y.discrete:
        values, rows = values[::-1], rows[::-1]
    decimals = int(np.clip(1 - np.floor(np.log10(reach)), 0, 12))
    label = f"{change.label}, %" if change.percent else change.label
    cells = Heatmap(values, rows, columns, label, f"z,.{decimals}f", (-reach, reach))
    margins = (term.high - term.low) / 2
    usual, most = (_amount(each, change) for each in (np.median(margins), margins.max()))
    return Chart(_map_axis(x), _map_axis(y), [cells]), f"95% band: ±{usual}, at most ±{most}."


def _inner_places(scale: Any) -> list[int]:
    """A column's extremes are single rows, which must not set the colours for all the rest."""
    known = [at for at, value in enumerate(scale.values) if value is not None]
    return known[1:-1] if _is_continuous(scale) else list(range(len(scale.values)))


def _room_for_names(scale: Any) -> int:
    return 0 if _is_continuous(scale) else sum(map(len, _names(scale.values)))


def _is_continuous(scale: Any) -> bool:
    return not scale.discrete and len(scale.values) > MIN_POINTS


def _map_axis(scale: Any) -> Axis:
    """Of many numbers or dates, name a few, with both ends. Their steps are quantiles."""
    if not _is_continuous(scale):
        return Axis(_title(scale))
    places = np.linspace(0, len(scale.values) - 1, MAP_TICKS).round()
    return Axis(_title(scale), ticks=places.tolist())


def _positions(values: list[Any], title: str) -> tuple[Values, Axis]:
    if isinstance(values[0], datetime):
        return np.array([(each - _EPOCH) / _DAY for each in values]), Axis(title, dates=True)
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
    if not value.is_integer():
        return number(value, digits)
    return format(value, ",.0f" if abs(value) >= 1e4 else ".0f").replace("-", "−")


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
