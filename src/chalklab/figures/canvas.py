"""Shapes and text on matplotlib's SVG or Agg renderer, in points from the top left corner.

matplotlib's axes, ticks and legends take nine tenths of a picture's time, so none is made.
"""

import io
import math
import zlib
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.image import imsave
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from chalklab.figures.chart import FORMULA
from chalklab.figures.text import Font, outline

PNG_DPI = 120
Kind = Literal["svg", "png"]
Box = tuple[float, float, float, float]  # left, top, width, height
_DASHES = {"dashed": [3.7, 1.6], "dotted": [1, 1.65], "dashdot": [6.4, 1.6, 1, 1.6]}
_ALIGNMENT = {"left": 0.0, "center": 0.5, "right": 1.0}


@dataclass
class Paint:
    """How a path looks. With a `marker`, that is drawn at each vertex, `size` points across."""

    fill: Any = None
    stroke: Any = None
    width: float = 0
    dash: str = "solid"
    alpha: float = 1
    hatch: str = ""
    marker: str = ""
    size: float = 0


def rectangle(left: float, top: float, width: float, height: float) -> Path:
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (width, height) + (left, top)
    return Path(corners, closed=True)


def segments(*ends: Any) -> Path:
    """Join each start to its end, given x and y of the starts and then of the ends."""
    vertices = np.column_stack(np.broadcast_arrays(*ends)).reshape(-1, 2)
    return Path(vertices, [Path.MOVETO, Path.LINETO] * (len(vertices) // 2))


class Canvas:
    def __init__(self, kind: Kind, width: float, height: float, ink: str) -> None:
        self.ink = ink
        self._svg = io.StringIO() if kind == "svg" else None
        scale = 1 if kind == "svg" else PNG_DPI / 72
        size = math.ceil(width * scale), math.ceil(height * scale)
        self._renderer: Any = (
            RendererAgg(*size, PNG_DPI)
            if self._svg is None
            else RendererSVG(*size, self._svg, metadata={"Date": None, "Creator": None})
        )
        self._scale = scale
        self._anchor: Any = Text(rotation_mode="anchor")
        self._to_device = Affine2D().scale(scale, -scale).translate(0, size[1])
        self.shape(rectangle(-1, -1, width + 3, height + 3), Paint("white"))

    def shape(self, path: Path, paint: Paint, clip: Box | None = None) -> None:
        if not len(path.vertices):  # type: ignore[arg-type]
            return
        context = self._context(paint.stroke or "white")
        context.set_linewidth(paint.width)
        context.set_alpha(paint.alpha)
        if paint.stroke is None:  # snapping to pixels would distort letters
            context.set_snap(False)
        if paint.dash in _DASHES:
            context.set_dashes(0, [paint.width * each for each in _DASHES[paint.dash]])
        if paint.hatch:
            context.set_hatch(paint.hatch)
            context.set_hatch_color(to_rgba("white"))
        if clip:
            corners = Bbox.from_bounds(*clip).transformed(self._to_device).get_points()
            context.set_clip_rectangle(Bbox(np.sort(corners, axis=0)))
        fill = None if paint.fill is None else to_rgba(paint.fill, paint.alpha)
        if paint.marker:
            style = MarkerStyle(paint.marker)
            sized = style.get_transform() + Affine2D().scale(paint.size * self._scale)
            context.set_snap(False)
            self._renderer.draw_markers(
                context, style.get_path(), sized, path, self._to_device, fill
            )
        else:
            self._renderer.draw_path(context, path, self._to_device, fill)

    def text(
        self,
        text: str,
        font: Font,
        at: tuple[float, float],
        align: str = "center",
        above: float = 0,
        angle: float = 0,
        colour: str | None = None,
    ) -> None:
        """Write lines at a point, turned about it. `above` is the share of their height over it."""
        turned = Affine2D().rotate_deg(-angle).translate(*at)
        y = -above * font.height(text)
        for line in text.split("\n") if text else []:
            ascent, descent = font.extent(line)
            x, y = -_ALIGNMENT[align] * font.width(line), y + ascent
            if self._svg is None or FORMULA.search(line):  # curves are quicker to rasterise
                place = Affine2D().scale(1, -1).translate(x, y) + turned
                self.shape(outline(font, line).transformed(place), Paint(colour or self.ink))
            else:
                start, anchor = turned.transform([(x, y), (0, y)])
                # With an anchor, SVG text stays aligned in whichever font the viewer has.
                self._anchor.set_position(tuple(self._to_device.transform(anchor)))
                self._anchor.set_horizontalalignment(align)
                context = self._context(colour or self.ink)
                self._renderer.draw_text(
                    context, *start, line, font.properties, angle, mtext=self._anchor
                )
            y += descent

    def finish(self) -> bytes:
        if self._svg is not None:
            self._renderer.finalize()
            return self._svg.getvalue().encode()
        picture = io.BytesIO()
        options: Any = {"metadata": {"Software": None}, "pil_kwargs": {"compress_type": zlib.Z_RLE}}
        imsave(picture, self._renderer.buffer_rgba(), format="png", dpi=PNG_DPI, **options)
        return picture.getvalue()

    def _context(self, colour: Any) -> Any:
        context = self._renderer.new_gc()
        context.set_foreground(colour)
        return context
