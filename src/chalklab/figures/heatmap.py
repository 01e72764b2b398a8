"""A chart of coloured cells, with its colour bar."""

import numpy as np
from matplotlib.colors import to_rgb

from chalklab.figures.canvas import Box, Canvas, Paint, rectangle
from chalklab.figures.chart import Axis, Chart, Heatmap
from chalklab.figures.layers import floats
from chalklab.figures.panels import Panel
from chalklab.figures.scales import Scale, Ticks
from chalklab.figures.theme import Theme

LUMA = [0.3, 0.59, 0.11]  # how bright red, green and blue look


class HeatmapPanel(Panel):
    """It exceeds the width that it was given if its columns' labels need more."""

    MOST_NUMBERED = 10  # cells along either side
    SHADES = 48

    def __init__(self, chart: Chart, theme: Theme, width: float, small: bool) -> None:
        self.map = next(layer for layer in chart.layers if isinstance(layer, Heatmap))
        self.values = floats(self.map.values)
        known = self.values[np.isfinite(self.values)]
        ends = (known.min(), known.max()) if len(known) else (0, 1)
        self.shades = Scale.around(Axis(limits=self.map.limits or ends), [])
        super().__init__(chart, theme, width, small)

    def _scales(self) -> tuple[Scale, Scale]:
        rows, columns = self.values.shape
        return Scale(Axis(), -0.5, columns - 0.5), Scale(Axis(), rows - 0.5, -0.5)

    def _lay_out_y(self) -> tuple[float, Ticks]:
        if max(self.values.shape) > 12:
            self.x_font = self.y_font = self.font.scaled(0.85)
        ticks = self._category_ticks(self.y, self.map.rows, self.y_font, 1)
        return max(0.47 * self.width, 9 * self.em, 1.3 * self.y_font.size * len(ticks)), ticks

    def _lay_out_x(self) -> tuple[float, Ticks]:
        self.bar_ticks = self.shades.ticks(self.plot_height, lambda _: 2.5 * self.em)
        self.bar_label = self.font.wrapped(self.map.scale_label, self.plot_height, 2)
        widest = max((self.font.width(text) for _, text in self.bar_ticks), default=0)
        bar_width = 2.4 * self.em + widest + self.font.height(self.bar_label)
        columns = self.values.shape[1]
        numbered = max(self.values.shape) <= self.MOST_NUMBERED
        self.numbers = {
            cell: "–" if np.isnan(value) else format(value, self.map.number_format)
            for cell, value in (np.ndenumerate(self.values) if numbered else [])
        }
        longest = max(map(self.font.width, self.numbers.values()), default=0) + self.gap
        ticks = self._category_ticks(self.x, self.map.columns, self.x_font, 1)
        narrowest_cell = max(1.1 * self.x_font.size, 0.7 * longest)
        width = max(self.width - self.left - bar_width, columns * narrowest_cell)
        self.width = self.left + width + bar_width
        self.number_font = self.font.scaled(min(1, width / columns / longest))
        return width, self._rotated_to_fit(ticks, width / columns)

    def _paint_inside(self, canvas: Canvas, box: Box) -> None:
        left, top, width, height = box
        size = width / self.values.shape[1], height / self.values.shape[0]
        for (row, column), share in np.ndenumerate(self.shades.share(self.values)):
            x, y = left + column * size[0], top + row * size[1]
            shade = self._shade(share) if np.isfinite(share) else (1, 1, 1)
            canvas.shape(rectangle(x, y, *size), Paint(shade, shade, 0.3))
            if number := self.numbers.get((row, column)):
                ink = "white" if np.dot(shade, LUMA) < 0.52 else None
                centre = x + size[0] / 2, y + size[1] / 2
                canvas.text(number, self.number_font, centre, above=0.5, colour=ink)
        self._paint_shapes(canvas, box)
        self._paint_colour_bar(canvas, box)

    def _paint_colour_bar(self, canvas: Canvas, box: Box) -> None:
        left, top, width, height = box
        x, step = left + width + 0.6 * self.em, height / self.SHADES
        for level, share in enumerate(np.linspace(1, 0, self.SHADES)):
            shade = self._shade(share)
            strip = rectangle(x, top + level * step, 0.8 * self.em, step)
            canvas.shape(strip, Paint(shade, shade, 0.6))
        for share, text in self.bar_ticks:
            at = x + 1.1 * self.em, top + (1 - share) * height
            canvas.text(text, self.font, at, "left", above=0.5)
        at = left - self.left + self.width - self.gap, top + height / 2
        canvas.text(self.bar_label, self.font, at, above=1, angle=90)

    def _shade(self, share: float) -> tuple[float, ...]:
        """Go from nearly white through a theme colour to a dark form of it, for each sign."""
        style = 0
        if self.map.limits and (zero := float(self.shades.share(0))) > 0:
            style = 0 if share > zero else 1
            share = (share - zero) / (1 - zero) if share > zero else 1 - share / zero
        channels = to_rgb(self.theme.colour(style))
        return tuple(float(np.interp(share, [0, 0.7, 1], [0.97, c, 0.45 * c])) for c in channels)
