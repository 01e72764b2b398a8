"""Turning a file's bytes into text."""

import re

import chardet

from chalklab.errors import ChalklabError

# On a short file, every further candidate is a further way to be wrong.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_USUAL = ("cp1250", "cp1252")  # a rarer page is taken only where it leads
CODE_PAGES = (*_USUAL, "cp1251", "iso8859-2")
CLEAR_LEAD = 1.7  # in chardet's confidence. Nearly all its mistakes on a few words lead by less
_ACCENTED = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")


def readings_of(content: bytes) -> dict[str, list[str]]:
    """Return the encodings that fit, likeliest first. Code pages come with the accented words."""
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + CODE_PAGES,
        compat_names=False,
    )["encoding"]
    if found not in CODE_PAGES or content.isascii():
        return {found or "utf-8": []}
    # Digits and English headings would drown the few words that tell code pages apart.
    words = b" ".join(dict.fromkeys(_ACCENTED.findall(content)))
    best, *others = chardet.detect_all(
        words, ignore_threshold=True, include_encodings=CODE_PAGES, compat_names=False
    )
    rivals = [
        str(each["encoding"])
        for each in others
        if each["encoding"] in _USUAL and each["confidence"] * CLEAR_LEAD > best["confidence"]
    ]
    pages = [best["encoding"] or found, *rivals]
    return {page: words.decode(page, "replace").split(" ") for page in pages}


def settled_encoding(content: bytes, earlier: str | None = None) -> str:
    """Return the encoding, unless two fit that give other words. `earlier` is a kindred file's."""
    (best, words), *rivals = readings_of(content).items()
    if best in CODE_PAGES and earlier:
        return earlier
    for rival, theirs in rivals:
        for ours, other in zip(words, theirs, strict=True):
            if ours != other:
                raise ChalklabError(
                    f"One word is {ours!r} with --encoding {best} and {other!r} with "
                    f"--encoding {rival}. Give the right one, or save the file as UTF-8."
                )
    return best


def decode(content: bytes, encoding: str | None = None) -> str:
    """Return the text, without a byte-order mark."""
    encoding = encoding or next(iter(readings_of(content)))
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ChalklabError(f"--encoding {encoding!r} is not known. Try cp1250 or utf-8.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ChalklabError(f"Line {line} is not {encoding} text. Give --encoding.") from None
