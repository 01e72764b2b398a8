"""What the book and the comparison report share: templates, numbers and embedded pictures."""

import base64
import math
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from chalklab.data.wording import counted

PICTURE_TYPES = (".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp")


def render(template: str, **context: Any) -> str:
    """Fill in a template of `report/templates`. Every value is escaped unless it is `Markup`."""
    return _environment().get_template(template).render(**context)


def macros(template: str) -> Any:
    return _environment().get_template(template).module


def render_text(path: Path, **context: Any) -> str:
    """Fill in a template of the user's own, in the same way."""
    code = _environment().compile(path.read_text("utf-8-sig"), filename=str(path))
    return Template.from_code(_environment(), code, _environment().globals).render(**context)


def address(path: Path) -> Markup:
    """Return a picture's file as a data address."""
    kind = path.suffix[1:].lower().replace("jpg", "jpeg").replace("svg", "svg+xml")
    return data_address(path.read_bytes(), f"image/{kind}")


def data_address(content: bytes, media_type: str) -> Markup:
    return Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}")


def svg_address(svg: bytes) -> Markup:
    """Return a data address. Unlike inline SVG, an image can neither run nor restyle anything."""
    text = svg.decode()
    text = text[text.index("<svg") :]
    # Two decimals are enough for coordinates, which are the odd parts. One pass shortens them all.
    parts = re.split(r'( d="[^"]*"| [xy]="[-\d.]+")', text)
    if coordinates := "\0".join(parts[1::2]):
        parts[1::2] = re.sub(r"(?<=\.\d\d)\d+", "", coordinates).split("\0")
    text = " ".join(map(str.strip, "".join(parts).strip().split("\n")))
    for special in "%#&'":  # all that can end the address, or its single-quoted attribute
        text = text.replace(special, quote(special))
    return Markup(f"data:image/svg+xml,{text}")


def is_wide(svg: bytes) -> bool:
    """Return whether a picture has several charts across, and so needs the page's whole width."""
    width = re.search(rb'width="(\d+)', svg)
    return width is not None and int(width.group(1)) > 500


def number(value: Any, digits: int = 3, *, trim: bool = False) -> str:
    """Write a number to a few significant digits, with a true minus sign; a list, in brackets.

    `trim` drops the zeros at its end.
    """
    if isinstance(value, list | tuple):
        return f"({', '.join(number(item, digits, trim=trim) for item in value)})"
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if isinstance(value, int) or 10**digits <= abs(value) + 0.5 < 1e15:
        return f"{value:,.0f}".replace("-", "−")
    text = format(value, f"{'' if trim else '#'}.{digits}g").rstrip(".") if value else "0"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−")


def percent(value: float | None, decimals: int = 1) -> str:
    return "–" if value is None else f"{value:.{decimals}%}".replace("-", "−")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("chalklab.report"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, svg_address=svg_address)
    environment.tests.update(wide=is_wide)
    environment.globals.update(counted=counted)
    return environment
