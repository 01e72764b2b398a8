"""Computed values, which stay text whatever they hold.

`protect` moves a value's punctuation and line breaks to private-use characters, which mean nothing
to the parser. They come back escaped for the place where they end up.
"""

import re
import string

from markupsafe import Markup, escape

_FIRST = 0x10FF00
# No value holds these, so they can stand for what was taken out of a text.
BLOCK_MARK, FORMULA_MARK = chr(_FIRST), chr(_FIRST + 1)
PROTECTED = f"[{chr(_FIRST)}-{chr(_FIRST + 0xFF)}]"  # as a pattern

_AS_TEXT = {_FIRST + ord(each): each for each in f"{string.punctuation}\r\n"}
_HIDDEN = {ord(each): chr(code) for code, each in _AS_TEXT.items()}
AS_HTML = {code: str(escape(each)) for code, each in _AS_TEXT.items()}
_AS_LATEX = {
    code: rf"\unicode{{{ord(each)}}}" if each in "\\{}$&#^_~%" else each
    for code, each in _AS_TEXT.items()
}


def protect(text: str) -> Markup:
    return Markup(text.translate(_HIDDEN))


def as_latex(text: str) -> str:
    """TeX would put a space after the comma within a number."""
    return re.sub(rf"(?<=\d){protect(',')}(?=\d)", "{,}", text).translate(_AS_LATEX)


def restore(text: str) -> str:
    return str(text).translate(_AS_TEXT)
