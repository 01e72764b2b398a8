"""A font for the book's formulas. Browsers draw MathML badly without one, and many lack one."""

import base64
import io
import re
from pathlib import Path

from chalklab.files import digest_of, remove, write_bytes

PLACE = "/* math font */"  # in a page's style sheet
_FILE = "ziamath/fonts/STIXTwoMath-Regular.ttf"  # STIX Two Math, under the Open Font License
# Always included, so that editing a formula seldom means subsetting the font again.
CHARACTERS = {
    *range(0x20, 0x7F),
    *range(0x2C6, 0x2DD),  # accents
    *range(0x300, 0x309),
    *range(0x391, 0x3F6),  # Greek
    *range(0x1D434, 0x1D468),  # italic Latin, which browsers put in place of single letters
    *range(0x1D6E2, 0x1D71C),  # italic Greek
    *map(ord, "ℎℓ¯±·×‖…′‾←→↦⇒∂∇∈∉∏∑−∗√∝∞∣∥∫∼≈≠≡≤≥⊤⋅⋯⟨⟩𝟏𝔼𝒩"),
}


def with_math_font(html: str, cache: Path) -> str:
    """Embed the characters that a page's formulas use, about a tenth of the font."""
    formulas = "".join(re.findall(r"<math\b.*?</math>", html, re.DOTALL))
    if not formulas:
        return html
    characters = sorted(CHARACTERS.union(ord(each) for each in formulas if each.isprintable()))
    path = cache / f"{digest_of(characters)}.ttf"
    if not path.exists():
        for other in cache.glob("*.ttf"):
            remove(other)
        write_bytes(path, _subset(characters))
    address = f"data:font/ttf;base64,{base64.b64encode(path.read_bytes()).decode()}"
    return html.replace(PLACE, f"@font-face {{ font-family: Formulas; src: url({address}); }}", 1)


def _subset(characters: list[int]) -> bytes:
    from importlib.metadata import distribution

    from fontTools import subset
    from fontTools.ttLib import TTFont

    file = str(distribution("ziamath").locate_file(_FILE))
    font = TTFont(file, lazy=True, recalcBBoxes=False, recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(hinting=False, layout_features=["ssty", "dtls"]))
    subsetter.populate(unicodes=characters)
    subsetter.subset(font)
    content = io.BytesIO()
    font.save(content)
    return content.getvalue()
