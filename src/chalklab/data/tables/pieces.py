"""A long text file as pieces of UTF-8 that each end with a row of data."""

import codecs
from collections.abc import Callable, Iterator
from typing import IO

from chalklab.data.decoding import detect_encoding
from chalklab.data.limits import check_size
from chalklab.errors import ChalklabError

FIRST_BYTES, PIECE_BYTES = 2**20, 2**23  # the first piece is read with more care, so it is smaller
_LINES_TRIED = 1000


class Text:
    """Decodes a stream as it is read. The first bytes that are not ASCII settle the encoding."""

    def __init__(self, stream: IO[bytes], encoding: str | None, code_page: str | None) -> None:
        self._stream, self._code_page = stream, code_page
        self.encoding = encoding
        self.sample = ""  # the text from which the encoding was told

    def __iter__(self) -> Iterator[bytes]:
        chunk, decoder = self._stream.read(FIRST_BYTES), None
        while chunk:
            chunk += b"" if b"\0" in chunk[:1000] else self._stream.readline(PIECE_BYTES)
            if decoder is None and (self.encoding or not chunk.isascii() or b"\0" in chunk[:1000]):
                self.encoding = self.encoding or detect_encoding(chunk, self._code_page)
                decoder = _decoder(self.encoding)
            try:
                text = decoder.decode(chunk) if decoder else None
            except UnicodeError:
                raise ChalklabError(f"It is not all {self.encoding}. Give --encoding.") from None
            if text is not None and not self.sample:
                self.sample = text = text.removeprefix("\ufeff")
            yield chunk if text is None else text.encode()
            chunk = self._stream.read(PIECE_BYTES)
        if decoder and decoder.getstate()[0]:
            raise ChalklabError("It is cut short in the middle of a character.")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise ChalklabError(f"--encoding {encoding!r} is not known. Try cp1250 or utf-8.") from None


def pieces(chunks: Iterator[bytes], is_data: Callable[[bytes], bool]) -> Iterator[bytes]:
    """Yield the same bytes, cut after lines that are data. The last piece is never short."""
    ready, rest = b"", b""
    for chunk in chunks:
        rest += chunk
        check_size(bytes=len(rest))
        if len(rest) >= FIRST_BYTES and (end := _last_row_end(rest, is_data)):
            if ready:
                yield ready
            ready, rest = rest[:end], rest[end:]
    yield ready + rest


def _last_row_end(content: bytes, is_data: Callable[[bytes], bool]) -> int:
    """Find the end of a late line that is outside quotes, or 0.

    A stray quote, as in 5" pipe, spoils the count. Then any line of data will do.
    """
    end, fallback = content.rfind(b"\n") + 1, 0
    quotes = content.count(b'"', 0, end) if b'"' in content else 0
    for _ in range(_LINES_TRIED):
        if not end:
            break
        start = content.rfind(b"\n", 0, end - 1) + 1
        if is_data(line := content[start:end]):
            if quotes % 2 == 0:
                return end
            fallback = fallback or end
        end, quotes = start, quotes - line.count(b'"')
    return fallback
