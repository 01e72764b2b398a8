"""Cutting a long CSV or TSV file into blocks that each end with a row of data."""

from collections.abc import Iterator

from chalklab.data.limits import check_size

_LINES_TRIED = 1000


def row_blocks(chunks: Iterator[bytes], separator: str, least: int) -> Iterator[bytes]:
    """Yield the same bytes, cut after lines that are data. The last block is never short."""
    ready, rest = b"", b""
    for chunk in chunks:
        rest += chunk
        check_size(bytes=len(rest))
        if len(rest) >= least and (end := _last_row_end(rest, separator)):
            if ready:
                yield ready
            ready, rest = rest[:end], rest[end:]
    yield ready + rest


def _last_row_end(content: bytes, separator: str) -> int:
    """Find the end of a late line that is outside quotes, or 0.

    A stray quote, as in 5" pipe, spoils the count. Then any line of data will do.
    """
    end, fallback = content.rfind(b"\n") + 1, 0
    quotes = content.count(b'"', 0, end) if b'"' in content else 0
    for _ in range(_LINES_TRIED):
        if not end:
            break
        start = content.rfind(b"\n", 0, end - 1) + 1
        if _is_data(line := content[start:end], separator):
            if quotes % 2 == 0:
                return end
            fallback = fallback or end
        end, quotes = start, quotes - line.count(b'"')
    return fallback


def _is_data(line: bytes, separator: str) -> bool:
    """Tell data from a blank row or a footnote, which mean something else at a file's end."""
    cells = line.split(separator.encode())
    filled = sum(bool(cell.strip().strip(b'"').strip()) for cell in cells)
    return filled >= min(2, len(cells)) and not line.startswith((b"#", b"```"))
