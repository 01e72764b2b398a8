"""Charts as plain data.

Whoever has the results describes a figure with these classes, and `drawing` alone turns it into
a picture. So every figure has one style, drawing needs no model, and a figure whose description
has not changed need not be drawn again.

`style` picks a colour together with a marker: 0, 1, 2… for classes or series, or `INK` and
`GREY` for reference marks. A layer with a `label` appears in the legend. Every label is shown as
written, since it may come from data; only `maths` makes a formula.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chalklab.errors import ChalklabError

Values = Any  # a list or array of numbers; NaN leaves a gap
Dash = Literal["solid", "dashed", "dotted", "dashdot"]
INK, GREY = -1, -2
# Unicode reserves these two noncharacters for a program's own marks.
FORMULA = re.compile("\ufdd0([^\ufdd0\ufdd1]+)\ufdd1")


def maths(label: str) -> str:
    r"""Mark each `$…$` in your own text as a formula, in matplotlib's subset of LaTeX.

    Join data to the result, where it stays text: `maths(r"$\theta_1$ for ") + column`.
    """
    from matplotlib.mathtext import MathTextParser

    parts = re.split(r"(?<!\\)\$", label)
    if len(parts) % 2 == 0:
        raise ChalklabError(f"The label {label} has an unpaired $. Write \\$ for a dollar sign.")
    for at, part in enumerate(parts):
        if at % 2 == 0:
            parts[at] = part.replace(r"\$", "$")
            continue
        try:
            MathTextParser("path").parse(f"${part}$")
        except ValueError as error:
            reason = str(error).splitlines()[-1].partition(": ")[2].partition("  (at")[0]
            raise ChalklabError(f"The formula ${part}$ cannot be set: {reason}") from None
        parts[at] = f"\ufdd0{' '.join(part.split())}\ufdd1"
    return "".join(parts)


@dataclass
class Points:
    """Rows as markers. A star marks a query; a ring singles out rows that are already drawn."""

    x: Values
    y: Values
    label: str = ""
    style: int = 0
    mark: Literal["class", "star", "ring"] = "class"


@dataclass
class Line:
    x: Values
    y: Values
    label: str = ""
    style: int = 0
    dash: Dash = "solid"
    markers: bool = False
    thin: bool = False


@dataclass
class Band:
    x: Values
    low: Values
    high: Values
    label: str = ""
    style: int = 0


@dataclass
class Guide:
    """A line across the whole chart at one value of x or y."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    style: int = GREY
    dash: Dash = "dashed"


@dataclass
class Paths:
    """Separate polylines, each of shape (points, 2): contours, boundaries, Voronoi edges."""

    paths: Sequence[Values]
    label: str = ""
    style: int = INK
    dash: Dash = "solid"
    thin: bool = False


@dataclass
class Area:
    """A tinted region, given by closed rings of shape (points, 2). Holes run the other way."""

    rings: Sequence[Values]
    label: str = ""
    style: int = 0


@dataclass
class Histogram:
    edges: Values
    heights: Values
    label: str = ""
    style: int = 0


@dataclass
class Bars:
    """A horizontal bar per name, from the top. Several `Bars` in a chart stand side by side."""

    names: Sequence[str]
    values: Values
    label: str = ""
    style: int = 0
    number_format: str = ""  # such as ".0%": writes each value at its bar's end


@dataclass
class Intervals:
    """An estimate with its interval per name, from the top. Several stand side by side."""

    names: Sequence[str]
    values: Values
    low: Values
    high: Values
    label: str = ""
    style: int = 0
    bars: bool = False  # from zero to each estimate


@dataclass
class Heatmap:
    """A matrix with named rows and columns. Small ones show their numbers.

    Columns whose names do not fit are numbered, and the picture gets a key.
    """

    values: Values
    rows: Sequence[str]
    columns: Sequence[str]
    scale_label: str = ""
    number_format: str = ".3g"
    limits: Sequence[float] | None = None  # of the colours; around zero, each sign has its own


Layer = Points | Line | Band | Guide | Paths | Area | Histogram | Bars | Intervals | Heatmap
_LAYERS = {kind.__name__: kind for kind in Layer.__args__}


@dataclass
class Axis:
    """With `dates`, values are days since 1970. On a `Heatmap`, `ticks` are the places to name."""

    label: str = ""
    limits: Sequence[float] | None = None
    log: bool = False
    percent: bool = False
    ticks: Sequence[float] | None = None
    tick_labels: Sequence[str] | None = None
    dates: bool = False


@dataclass
class Chart:
    """One pair of axes. `square` gives both the same scale, which distances need."""

    x: Axis
    y: Axis
    layers: Sequence[Layer]
    title: str = ""
    square: bool = False


@dataclass
class Figure:
    """One picture. Prefer one chart to several, which become small on a phone.

    `alt` describes it to a reader who cannot see it. `stamp` is a footnote, such as the warning
    that the data is a stand-in.
    """

    title: str
    alt: str
    charts: Sequence[Chart] = field(default_factory=list)
    columns: int = 1
    stamp: str = ""

    def to_plain(self) -> dict[str, Any]:
        """Return nested dictionaries that `from_plain` reads back."""
        return {**vars(self), "charts": [_chart_to_plain(chart) for chart in self.charts]}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Figure":
        return replace(cls(**plain), charts=[_chart_from_plain(each) for each in plain["charts"]])


def _chart_to_plain(chart: Chart) -> dict[str, Any]:
    layers = [[type(layer).__name__, vars(layer)] for layer in chart.layers]
    return {**vars(chart), "x": vars(chart.x), "y": vars(chart.y), "layers": layers}


def _chart_from_plain(plain: dict[str, Any]) -> Chart:
    layers = [_LAYERS[kind](**settings) for kind, settings in plain["layers"]]
    return replace(Chart(**plain), x=Axis(**plain["x"]), y=Axis(**plain["y"]), layers=layers)
