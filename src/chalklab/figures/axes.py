"""A chart's frame on matplotlib's Axes: scales, limits, ticks and labels. Lengths are in points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm, to_rgb

from chalklab.figures.frame import AxisFrame, ColourScale, Frame
from chalklab.figures.labels import LINE_HEIGHT, literal, text_height, text_width, wrapped
from chalklab.figures.theme import Theme
from chalklab.figures.ticks import set_ticks

NAMES_SHARE = 0.45  # of a chart's width, at most, for the names of its rows
MANY_NAMES = 12  # along each side of a heat map; more are written smaller
COLOUR_BAR_WIDTH = 5  # in ems, with its labels
LONGEST_COLUMN_NAME = 9  # in ems; longer ones give way to numbers and a key


@dataclass
class Fit:
    """The height that a chart asks for, with its labels, and the key to any numbered columns."""

    height: float
    key: list[str]


def set_up(ax: Axes, frame: Frame, theme: Theme, width: float, small: bool = False) -> Fit:
    """Prepare `ax` for a chart `width` wide, with its labels. A `small` one is one of a row.

    Sizes are estimates, by which labels are wrapped and ticks chosen. matplotlib does the layout.
    """
    em, x, y = theme.size, frame.x, frame.y
    is_crowded = frame.colours and len(x.ticks or ()) + len(y.ticks or ()) > 2 * MANY_NAMES
    name_size = 0.85 * em if is_crowded else em
    is_numbered = x.categorical and not _columns_fit(x, 0.5 * width, name_size)
    rows_are_key = is_numbered and x.tick_labels == y.tick_labels
    names = _numbered(y) if rows_are_key else y.tick_labels or ()
    rows = [wrapped(name, NAMES_SHARE * width, name_size) for name in names]

    left = text_height(y.label, em) + em
    left += text_width("\n".join(rows), name_size) if rows else 2 * em
    inner = width - left - em
    bar_room = COLOUR_BAR_WIDTH * em if frame.colours else 0
    named_columns = len(x.ticks or ()) if x.categorical else 0
    bar_below = inner - bar_room < max(10, 1.7 * named_columns) * em
    inner = max(inner if bar_below else inner - bar_room, 3 * em)
    height = max(0.47 * width, (7.5 if small else 10) * em)
    if y.categorical:
        row = max((text_height(each, name_size) for each in rows), default=0) + 0.15 * em
        row = max(row, (0.4 + 1.15 * frame.series) * em)
        height = max(row * len(rows), height if frame.colours else 7 * em)

    number = text_width(frame.bar_number, em) + 0.5 * em if frame.bar_number else 0
    _set_limits(ax, frame, min(number / inner, 0.3))
    if frame.square:
        ax.set_aspect("equal")
        ratio = np.ptp(ax.get_ylim()) / np.ptp(ax.get_xlim())
        height = min(inner * ratio, 0.62 * width)
        inner = height / ratio

    if y.categorical:
        ax.set_yticks(range(len(rows)), rows, size=name_size)
        ax.tick_params(axis="y", length=0)
    else:
        widest = set_ticks(ax.yaxis, y, height, em, across=False)
        if not rows and not frame.square:
            inner = max(inner + 2 * em - widest, 3 * em)
    around = _label_columns(ax, x, inner, name_size, is_numbered)

    room = min(inner + 2 * em, width - em)
    title, x_label = wrapped(frame.title, room, em), wrapped(x.label, room, em)
    ax.set_title(title or ax.get_title(), y=1)  # given y, matplotlib seeks no free place for it
    ax.set_xlabel(x_label)
    ax.set_ylabel(wrapped(y.label, height + 2 * em, em))
    around += text_height(title, em) + text_height(x_label, em) + 1.4 * em
    if frame.colours:
        ax.spines[:].set_visible(False)
        length = inner if bar_below else height
        around += _add_colour_bar(ax, frame.colours, theme, length, bar_below)
    return Fit(height + around, _numbered(x) if is_numbered and not rows_are_key else [])


def colour_map(scale: ColourScale, theme: Theme) -> ScalarMappable:
    """Go from nearly white through a theme colour to a dark form of it, for each sign."""
    low, high = scale.limits

    def shades(style: int, end: float, zero: float) -> list[tuple[float, Any]]:
        colour = np.array(to_rgb(theme.colour(style)))
        return [(zero + 0.7 * (end - zero), colour), (end, 0.45 * colour)]

    if scale.diverging:
        norm: Normalize = TwoSlopeNorm(0, low, high)
        stops = [*shades(1, 0, 0.5)[::-1], (0.5, "0.97"), *shades(0, 1, 0.5)]
    else:
        if low == high:
            low, high = sorted([0, high or 1])
        norm = Normalize(low, high)
        stops = [(0, "0.97"), *shades(0, 1, 0)]
    return ScalarMappable(norm, LinearSegmentedColormap.from_list("theme", stops))


def _set_limits(ax: Axes, frame: Frame, number_share: float) -> None:
    """`number_share` is the part of the x axis that the number at a bar's end takes."""
    ax.margins(x=max(number_share / (1 - 2 * number_share), 0.05), y=0.05)
    for name, axis in {"x": frame.x, "y": frame.y}.items():
        if axis.log:
            ax.set(**{f"{name}scale": "log"})
    ranges = [axis.data_range or (1, 10) for axis in (frame.x, frame.y)]
    ax.update_datalim(np.transpose(ranges))
    ax.autoscale_view()
    limits = []
    for axis, (low, high) in [(frame.x, ax.get_xlim()), (frame.y, ax.get_ylim())]:
        if axis.from_zero and axis.data_range and not axis.log:
            least, most = axis.data_range
            low, high = 0 if least == 0 else low, 0 if least < most == 0 else high
        limits.append(np.array(axis.limits or (low, high)))
    if frame.square:  # a sliver would have no room for its labels
        shortest = 0.3 * np.ptp(limits, axis=1).max()
        for each in limits:
            each += np.sign(each - each.mean()) * max(shortest - np.ptp(each), 0) / 2
    ax.set(xlim=limits[0], ylim=limits[1])


def _columns_fit(axis: AxisFrame, room: float, size: float) -> bool:
    names = axis.tick_labels or ("",)
    longest = text_width(max(names, key=len), size)
    return len(names) * size <= room and longest <= LONGEST_COLUMN_NAME * size


def _label_columns(ax: Axes, axis: AxisFrame, length: float, size: float, number: bool) -> float:
    """Set the ticks of the x axis, turning names that need it. Return the height that they take."""
    if number:
        numbers = tuple(f"{at + 1:.0f}" for at in axis.ticks or ())
        axis = AxisFrame(ticks=axis.ticks, tick_labels=numbers)
    if not axis.categorical:
        if size != ax.xaxis.label.get_fontsize():
            ax.tick_params(axis="x", labelsize=size)
        set_ticks(ax.xaxis, axis, length, size, across=True)
        return LINE_HEIGHT * size
    names = [literal(name) for name in axis.tick_labels or ("",)]
    longest, spacing = text_width(max(names, key=len), size), length / len(names)
    angle = 0 if longest + 0.4 * size <= spacing else 45 if spacing >= 1.7 * size else 90
    turn: Any = {"rotation": angle, "rotation_mode": "xtick"} if angle else {}
    ax.set_xticks(range(len(names)), names, size=size, **turn)
    ax.tick_params(axis="x", length=0)
    return longest * np.sin(np.radians(angle)) + LINE_HEIGHT * size * np.cos(np.radians(angle))


def _add_colour_bar(
    ax: Axes, scale: ColourScale, theme: Theme, length: float, below: bool
) -> float:
    """Return the height that it adds. An arrow at an end shows that some cells lie beyond it."""
    em = theme.size
    under, over = scale.data_range[0] < scale.limits[0], scale.data_range[1] > scale.limits[1]
    label = wrapped(scale.label, length + 2 * em, em)
    bar = ax.figure.colorbar(
        colour_map(scale, theme),
        ax=ax,
        location="bottom" if below else "right",
        aspect=length / (0.8 * em),
        pad=0.01 if below else 0.03,
        extend="both" if under and over else "min" if under else "max" if over else "neither",
        label=label,
    )
    bar.outline.set_visible(False)
    set_ticks(bar.long_axis, AxisFrame(integer=scale.integer), 0.8 * length, em, across=below)
    return 3 * em + text_height(label, em) if below else 0


def _numbered(axis: AxisFrame) -> list[str]:
    return [f"{at}. {name}" for at, name in enumerate(axis.tick_labels or (), 1)]
