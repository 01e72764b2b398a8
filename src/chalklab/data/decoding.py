"""Turning a file's bytes into text."""

from charset_normalizer import from_bytes


def decode(content: bytes, encoding: str | None = None) -> str:
    return content.decode(encoding) if encoding else str(from_bytes(content).best())
