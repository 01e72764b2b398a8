"""Writing results whole or not at all, and always with the same bytes."""

import glob
import hashlib
import json
import math
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(target: Path, *, first_wins: bool = False) -> Iterator[Path]:
    """Yield a scratch path for a file or folder that becomes `target` if the block succeeds.

    With `first_wins`, a folder that another process has finished meanwhile is left in place.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        yield scratch
        if first_wins:
            try:
                scratch.rename(target)
            except OSError:
                if not target.is_dir():
                    raise
        elif scratch.is_dir() and target.is_dir():
            # A folder cannot be renamed over a full one, and deleting in place is not atomic.
            retired = target.rename(scratch.with_suffix(f".old{PARTIAL_SUFFIX}"))
            scratch.rename(target)
            remove(retired)
        else:
            scratch.replace(target)
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_leftovers(target: Path) -> None:
    """Delete the scratch files of writers of `target` that were killed."""
    for leftover in target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}{PARTIAL_SUFFIX}*"):
        with suppress(OSError):  # it may be another user's
            remove(leftover)


def discard(folder: Path) -> None:
    """Delete a folder so that an interruption leaves nothing of it under its name."""
    remove(folder.rename(folder.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")))


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def plain(value: Any) -> Any:
    """Turn NumPy values into what strict JSON can hold: NaN is null, infinity is "inf"."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Without an `indent` the file is for programs alone, and is written far faster."""
    write_text(path, json.dumps(plain(value), indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def digest_of(*values: Any) -> str:
    """Return a short content hash of JSON-like values."""
    return hashlib.sha256(json.dumps(plain(values), sort_keys=True).encode()).hexdigest()[:32]


def digest_path(path: Path) -> str:
    """Return a short content hash of a file, or of the names and files in a folder."""
    if path.is_dir():
        return digest_of({name: digest_path(path / name) for name in files_below(path)})
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def files_below(folder: Path, is_wanted: Callable[[Path], bool] = lambda _: True) -> list[str]:
    """List a folder's files by relative name, through links, in an order that never varies."""
    return sorted(_walk(folder, is_wanted, ())) if folder.is_dir() else []


def _walk(
    folder: Path, is_wanted: Callable[[Path], bool], above: tuple[Path, ...]
) -> Iterator[str]:
    if (real := folder.resolve()) in above:  # a link to a folder that holds it
        return
    for entry in [each for each in os.scandir(folder) if is_wanted(Path(each))]:
        if entry.is_dir():
            below = _walk(Path(entry), is_wanted, (*above, real))
            yield from (f"{entry.name}/{name}" for name in below)
        elif entry.is_file():
            yield entry.name
