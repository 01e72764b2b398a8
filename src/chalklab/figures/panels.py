"""One chart with its ticks and labels, laid out from the measured size of their text."""

from typing import Any

import numpy as np
from matplotlib.path import Path

from chalklab.figures.canvas import Box, Canvas, Paint, segments
from chalklab.figures.chart import GREY, Axis, Chart
from chalklab.figures.layers import Scene, floats
from chalklab.figures.scales import Scale, Ticks
from chalklab.figures.text import Font
from chalklab.figures.theme import Theme

TICK = 3.5  # points
NAMES_SHARE = 0.42  # of a panel's width, at most, for the names of its rows


class Panel:
    """The constructor measures `left`, the margin that it needs. Call `align`, and then `paint`."""

    def __init__(self, chart: Chart, theme: Theme, width: float, small: bool) -> None:
        self.chart, self.theme, self.width = chart, theme, width
        self.font = Font(theme.font, theme.size)
        self.em = theme.size
        self.gap = 0.3 * self.em
        self.scene = Scene(chart.layers, theme, small)
        self.x_font = self.y_font = self.font
        self.x_angle = 0.0
        self.x, self.y = self._scales()
        self.plot_height, self.y_ticks = self._lay_out_y()
        self.y_label = self.font.wrapped(chart.y.label, self.plot_height + 0.8 * self.em, 3)
        widest = max((self.y_font.width(text) for _, text in self.y_ticks), default=0)
        self.left = self.font.height(self.y_label) + widest + TICK + 3 * self.gap

    def align(self, left: float) -> None:
        """Finish the layout, with the left margin that a column of panels shares."""
        self.left = left
        self.plot_width, self.x_ticks = self._lay_out_x()
        self.title = self.font.wrapped(self.chart.title, self.width - self.em)
        self.x_label = self.font.wrapped(self.chart.x.label, self.width - self.em, 3)
        self.top = self.font.height(self.title) + 0.7 * self.em
        sine, cosine = np.sin(np.radians(self.x_angle)), np.cos(np.radians(self.x_angle))
        font = self.x_font
        heights = [font.width(text) * sine + font.height(text) * cosine for _, text in self.x_ticks]
        self.ticks_height = TICK + self.gap + max(heights, default=0)
        self.bottom = self.ticks_height + self.font.height(self.x_label) + 2 * self.gap

    def paint(self, canvas: Canvas, x: float, y: float) -> None:
        """`x` is the panel's left edge, and `y` the top of its axes."""
        spare = self.width - self.left - self.plot_width - self.em if self.chart.square else 0
        start = x + max(spare, 0) / 2
        box = left, top, width, height = start + self.left, y, self.plot_width, self.plot_height
        self._paint_inside(canvas, box)
        for share, text in self.x_ticks:
            at = left + share * width, top + height + TICK + self.gap / 2
            if self.x_angle:
                canvas.text(text, self.x_font, at, "right", self.x_angle / 180, self.x_angle)
            else:
                canvas.text(text, self.x_font, at)
        for share, text in self.y_ticks:
            at = left - TICK - self.gap, top + (1 - share) * height
            canvas.text(text, self.y_font, at, "right", above=0.5)
        below = top + height + self.ticks_height
        for text, level, above in [(self.title, top - self.gap, 1), (self.x_label, below, 0)]:
            # Centred over the axes, as far as the panel allows.
            half = (self.font.width(text) + self.em) / 2
            centre = min(max(left + width / 2, x + half), x + self.width - half)
            canvas.text(text, self.font, (centre, level), above=above)
        canvas.text(self.y_label, self.font, (start + self.gap, top + height / 2), angle=90)

    def _scales(self) -> tuple[Scale, Scale]:
        scales = []
        for column, (name, axis) in enumerate([("x", self.chart.x), ("y", self.chart.y)]):
            shapes = [each for each in self.scene.shapes if each.zorder and each.spans != name]
            values = np.concatenate([[], *(floats(s.path.vertices)[:, column] for s in shapes)])
            scales.append(Scale.around(axis, values, self.scene.from_zero == name))
        if self.scene.names:
            scales[1] = Scale(Axis(), len(self.scene.names) - 0.5, -0.5)
        if self.chart.square:  # a sliver would have no room for its labels
            scales[0].span_at_least(0.3 * scales[1].span)
            scales[1].span_at_least(0.3 * scales[0].span)
        return scales[0], scales[1]

    def _lay_out_y(self) -> tuple[float, Ticks]:
        """Return the height of the axes, and the ticks along it."""
        if self.scene.names:
            ticks = self._category_ticks(self.y, self.scene.names, self.font, 2)
            tallest = max(self.font.height(text) for _, text in ticks)
            row = max(tallest + self.gap, (0.3 + 1.4 * self.scene.series) * self.em)
            return row * max(len(ticks), 3), ticks
        width = self.width - 5 * self.em
        height = max(0.47 * self.width, (9 if self.scene.small else 12) * self.em)
        if self.chart.square:
            height = min(width * self.y.span / self.x.span, 0.66 * self.width)
        room = (1.9 if self.y.axis.ticks is None else 1.2) * self.em
        ticks = self.y.ticks(height, lambda _: room)
        return height, [(at, self.font.wrapped(text, self._names_width, 1)) for at, text in ticks]

    def _lay_out_x(self) -> tuple[float, Ticks]:
        """Return the width of the axes, and the ticks along it."""
        width = self.width - self.left - 0.7 * self.em
        if self.chart.square:
            width = min(width, self.plot_height * self.x.span / self.y.span)
        self._make_room_for_numbers(width)
        if self.chart.x.tick_labels is not None and self.chart.x.ticks is not None:
            shares = self.x.share(self.chart.x.ticks)
            spacing = width * np.diff(np.sort(shares)).min(initial=1)
            ticks = self._rotated_to_fit(self.x.ticks(width, lambda _: 1.2 * self.em), spacing)
        else:
            ticks = self.x.ticks(width, lambda text: self.font.width(text) + 1.1 * self.em)
        if not self.x_angle:  # shorten the axis until its last labels end inside the panel
            for share, text in ticks:
                room = self.width - self.left - self.font.width(text) / 2 - self.gap
                width = min(width, room / max(share, 0.01))
        if self.chart.square:
            self.plot_height = width * self.y.span / self.x.span
        return width, ticks

    @property
    def _names_width(self) -> float:
        return NAMES_SHARE * self.width

    def _category_ticks(self, scale: Scale, names: Any, font: Font, lines: int) -> Ticks:
        shares = scale.share(range(len(names)))
        labels = [font.wrapped(name, self._names_width, lines) for name in names]
        return list(zip(shares, labels, strict=True))

    def _rotated_to_fit(self, ticks: Ticks, spacing: float) -> Ticks:
        """Return labels of one line, and set `x_angle` so that they do not overlap."""
        font = self.x_font
        ticks = [(at, font.wrapped(text, self._names_width, 1)) for at, text in ticks]
        widths = [font.width(text) for _, text in ticks]
        if max(widths, default=0) + self.gap > spacing:
            has_room = spacing >= 1.5 * font.size and 0.71 * max(widths) < self.left + spacing / 2
            self.x_angle = 45 if has_room else 90
        return ticks

    def _make_room_for_numbers(self, width: float) -> None:
        """Stretch the axis until the number at the end of each bar lies inside it."""
        if not self.scene.bar_ends:
            return
        ends, _, numbers = zip(*self.scene.bar_ends, strict=True)
        need = min((max(map(self.font.width, numbers)) + 2 * self.gap) / width, 0.4)
        shares = self.x.share(ends)
        before, after = need * (min(ends) < 0), need * (max(ends) >= 0)
        first, last = min(shares.min(), 0), max(shares.max(), 0)
        if self.chart.x.limits is None or last + after > 1 or shares.min() < before:
            last = last if max(ends) >= 0 else 1
            stretch = (last - first) / (1 - before - after) or 1
            low, span = self.x.low, self.x.high - self.x.low
            self.x.low = low + span * (first - before * stretch)
            self.x.high = max(self.x.high, low + span * (last + after * stretch))

    def _place(self, x: Any, y: Any, box: Box, spans: str = "") -> Any:
        left, top, width, height = box
        across = x if spans == "x" else self.x.share(x)
        up = y if spans == "y" else self.y.share(y)
        return np.stack([left + across * width, top + (1 - up) * height], axis=-1)

    def _paint_shapes(self, canvas: Canvas, box: Box) -> None:
        for path, paint, _, spans in self.scene.shapes:
            x, y = floats(path.vertices).T
            canvas.shape(Path(self._place(x, y, box, spans), path.codes), paint, clip=box)

    def _paint_inside(self, canvas: Canvas, box: Box) -> None:
        left, top, width, height = box
        self._paint_shapes(canvas, box)
        for x, y, number in self.scene.bar_ends:
            across, down = self._place(x, y, box)
            shift, align = (-self.gap, "right") if x < 0 else (self.gap, "left")
            canvas.text(number, self.font, (max(across, left) + shift, down), align, above=0.5)
        base = top + height
        xs = left + width * np.array([share for share, _ in self.x_ticks])
        ys = base - height * np.array([at for at, _ in self.y_ticks if not self.scene.names])
        frame = Path([(left, top), (left, base), (left + width, base)])
        ticks = segments(xs, base, xs, base + TICK), segments(left, ys, left - TICK, ys)
        for path in (frame, *ticks):
            canvas.shape(path, Paint(None, self.theme.colour(GREY), 0.8))
