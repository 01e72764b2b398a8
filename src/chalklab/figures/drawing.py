"""From a figure's description to the bytes of a picture."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from matplotlib.path import Path

from chalklab.figures.canvas import Canvas, Kind, Paint, rectangle
from chalklab.figures.chart import INK, Figure, Heatmap
from chalklab.figures.heatmap import HeatmapPanel
from chalklab.figures.panels import Panel
from chalklab.figures.style import house_style
from chalklab.figures.text import Font
from chalklab.figures.theme import Theme

WIDTH = 460  # points, or 6.4 inches; 14-point text is then legible on a phone and on a slide
NARROWEST_FIGURE, NARROWEST_PANEL = 22, 10.5  # in ems
KEY_WIDTH = 2.3  # ems for a legend's key, with the space after it


def draw(figure: Figure, kind: Kind = "svg", theme: Theme | None = None) -> bytes:
    """Return the picture. The same description and theme always give the same bytes."""
    with drawing(theme or Theme()) as draw_one:
        return draw_one(figure, kind)


@contextmanager
def drawing(theme: Theme) -> Iterator[Callable[[Figure, Kind], bytes]]:
    """Yield a function like `draw`, so that many figures share the cost of setting the style."""
    with house_style(theme), warnings.catch_warnings():
        # An SVG viewer brings its own fonts for scripts that the theme's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield lambda figure, kind: _compose(figure, kind, theme).finish()


def _compose(figure: Figure, kind: Kind, theme: Theme) -> Canvas:
    """Stack the title, the charts, the legend and the stamp, so that none covers another."""
    em, font = theme.size, Font(theme.font, theme.size)
    rows = _grid(figure, theme)
    panels = [panel for row in rows for panel in row]
    column_width = max((panel.width for panel in panels), default=WIDTH)
    width = column_width * max(map(len, rows), default=1)
    title_font = replace(font.scaled(1.08), weight="bold")
    stamp_font = replace(font.scaled(0.9), style="italic")
    title = title_font.wrapped(figure.title, width - em)
    stamp = stamp_font.wrapped(figure.stamp, width - em)
    legend = _Legend({k: v for each in panels for k, v in each.scene.legend.items()}, font, width)

    y, tops = 0.4 * em + title_font.height(title), []
    for row in rows:
        tops.append(y + max(panel.top for panel in row))
        y = tops[-1] + max(panel.plot_height + panel.bottom for panel in row)
    height = y + legend.height + stamp_font.height(stamp) + 0.3 * em

    canvas = Canvas(kind, width, height, theme.colour(INK))
    canvas.text(title, title_font, (em / 2, 0.4 * em), "left")
    for row, top in zip(rows, tops, strict=True):
        for column, panel in enumerate(row):
            panel.paint(canvas, column * column_width, top)
    legend.paint(canvas, width / 2, y)
    canvas.text(stamp, stamp_font, (width - em / 2, y + legend.height), "right")
    return canvas


def _grid(figure: Figure, theme: Theme) -> list[list[Panel]]:
    """Return the charts in rows. Large type leaves room for fewer columns than were asked for."""
    width = max(WIDTH, NARROWEST_FIGURE * theme.size)
    columns = max(min(figure.columns, int(width / (NARROWEST_PANEL * theme.size))), 1)
    panels = []
    for chart in figure.charts:
        kind = HeatmapPanel if any(isinstance(each, Heatmap) for each in chart.layers) else Panel
        panels.append(kind(chart, theme, width / columns, small=columns > 1))
    for position, panel in enumerate(panels):
        panel.align(max(each.left for each in panels[position % columns :: columns]))
    return [panels[start : start + columns] for start in range(0, len(panels), columns)]


class _Legend:
    """The fewest rows that fit the width, filled a column at a time."""

    def __init__(self, entries: dict[str, list[Paint]], font: Font, width: float) -> None:
        self.font, em = font, font.size
        room = width - (KEY_WIDTH + 2) * em
        labelled = [(font.wrapped(label, room, 3), paints) for label, paints in entries.items()]
        self.columns, self.widths = [], []
        for rows in range(1, len(labelled) + 1):
            self.columns = [labelled[at : at + rows] for at in range(0, len(labelled), rows)]
            widest = [max(font.width(label) for label, _ in column) for column in self.columns]
            self.widths = [each + (KEY_WIDTH + 1) * em for each in widest]
            if sum(self.widths) <= width:
                break
        heights = [sum(self._row_height(label) for label, _ in column) for column in self.columns]
        self.height = max(heights, default=0)

    def paint(self, canvas: Canvas, centre: float, top: float) -> None:
        em = self.font.size
        x = centre - (sum(self.widths) - em) / 2
        for column, width in zip(self.columns, self.widths, strict=True):
            y = top
            for label, paints in column:
                middle = y + self._row_height(label) / 2
                for paint in paints:
                    canvas.shape(*_legend_key(paint, x, middle, em))
                canvas.text(label, self.font, (x + KEY_WIDTH * em, middle), "left", above=0.5)
                y += self._row_height(label)
            x += width

    def _row_height(self, label: str) -> float:
        return self.font.height(label) + 0.2 * self.font.size


def _legend_key(paint: Paint, x: float, y: float, em: float) -> tuple[Path, Paint]:
    length = (KEY_WIDTH - 0.4) * em
    if paint.marker:
        size = min(max(paint.size, 0.6 * em), 1.3 * em)
        return Path([(x + length / 2, y)]), replace(paint, size=size)
    if paint.fill is None:
        return Path([(x, y), (x + length, y)]), paint
    return rectangle(x, y - 0.35 * em, length, 0.7 * em), paint
