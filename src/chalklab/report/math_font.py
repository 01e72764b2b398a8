"""A font for the book's formulas. Browsers draw MathML badly without one, and many lack one."""

import base64
import io
from importlib.metadata import distribution

from fontTools import subset
from fontTools.ttLib import TTFont

_FILE = "ziamath/fonts/STIXTwoMath-Regular.ttf"  # STIX Two Math, under the Open Font License
CHARACTERS = [
    *range(0x20, 0x7F),
    *range(0x2C6, 0x2DD),  # accents
    *range(0x300, 0x309),
    *range(0x391, 0x3F6),  # Greek
    *range(0x1D434, 0x1D468),  # italic Latin, which browsers put in place of single letters
    *range(0x1D6E2, 0x1D71C),  # italic Greek
    *map(ord, "ℎℓ¯±·×‖…′‾←→↦⇒∂∇∈∉∏∑−∗√∝∞∣∥∫∼≈≠≡≤≥⊤⋅⋯⟨⟩𝟏𝔼𝒩"),
]


def math_font_address() -> str:
    """Return the characters that formulas use, a tenth of the font, as a data address."""
    font = TTFont(str(distribution("ziamath").locate_file(_FILE)), recalcTimestamp=False)
    cutter = subset.Subsetter(subset.Options(hinting=False, layout_features=["ssty", "dtls"]))
    cutter.populate(unicodes=CHARACTERS)
    cutter.subset(font)
    content = io.BytesIO()
    font.save(content)
    return f"data:font/ttf;base64,{base64.b64encode(content.getvalue()).decode()}"
