"""Turning a file's bytes into text."""

import re

from chalklab.data.wording import shown
from chalklab.errors import ChalklabError

# On a short file, every further candidate is a further way to be wrong.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
CODE_PAGES = ("cp1250", "cp1252", "cp1251", "iso8859-2")


def detect_encoding(content: bytes, code_page: str | None = None) -> str:
    """Return the likeliest encoding. A `code_page`, such as training's, is the only one tried."""
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + ((code_page,) if code_page else CODE_PAGES),
        no_match_encoding=None,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # it names none for text with many control characters


def decode(content: bytes, encoding: str | None = None) -> str:
    """Return the text, without a byte-order mark."""
    encoding = encoding or detect_encoding(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ChalklabError(f"--encoding {encoding!r} is not known. Try cp1250 or utf-8.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ChalklabError(f"Line {line} is not {encoding} text. Give --encoding.") from None


def encoding_notes(text: str, encoding: str) -> list[str]:
    """Show a guessed code page on a word of the text, so that the user can check it."""
    if encoding not in CODE_PAGES or not (accent := re.search(r"[^\0-\x7f]", text)):
        return []
    words = re.split(
        r'[\s,;|"]+', text[max(0, accent.start() - 20) : accent.end() + 20], flags=re.A
    )
    word = next(word for word in words if accent[0] in word)
    return [f"Read as {encoding} text, as in {shown(word)}. If that is wrong, give --encoding."]
