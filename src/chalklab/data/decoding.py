"""Turning a file's bytes into text."""

import chardet

from chalklab.errors import ChalklabError

# On a short file, every further candidate is a further way to be wrong.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "iso8859-2"),
)


def encoding_of(content: bytes) -> str | None:
    """Return the likeliest encoding, or None if there are too many control characters to tell."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return found["encoding"]


def decode(content: bytes, encoding: str | None = None) -> str:
    """Return the text, without a byte-order mark."""
    encoding = encoding or encoding_of(content) or "utf-8"
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ChalklabError(f"--encoding {encoding!r} is not known. Try cp1250 or utf-8.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ChalklabError(f"Line {line} is not {encoding} text. Give --encoding.") from None
