"""Model files: a zip of one JSON manifest and NumPy arrays, as in docs/model-format.md."""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from chalklab.errors import ChalklabError
from chalklab.files import plain, replacing
from chalklab.models.state import Decoder, Encoder, RefusedError, foreign_classes

SUFFIX = ".chalk"
FORMAT = "chalklab-model"
VERSION = 1
MANIFEST = "manifest.json"


def save_model(model: Any, path: str | Path, about: dict[str, Any] | None = None) -> None:
    """Write an estimator to one file, whole or not at all. Equal models give equal bytes.

    `about` holds any JSON-like notes, which `read_about` gives back.
    """
    encoder = Encoder()
    try:
        if not hasattr(model, "fit"):
            raise RefusedError("it is not an estimator")
        described = encoder.encode(model, "model")
    except RefusedError as refusal:
        raise ChalklabError(f"Cannot save this {type(model).__name__}: {refusal}.") from None
    manifest = {"format": FORMAT, "version": VERSION, "about": plain(about or {})}
    text = json.dumps(manifest | {"model": described}, indent=1, allow_nan=False)
    with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_entry(MANIFEST), text + "\n")
        for name, array in encoder.arrays.items():
            with archive.open(_entry(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def load_model(path: str | Path, trusted: Iterable[type | str] = ()) -> Any:
    """Read an estimator back, without running any code from the file.

    A class that is neither ours nor one of a few from scikit-learn must be listed in `trusted`.
    """
    with _opened(path) as (archive, manifest):
        unread = {entry.filename: entry for entry in archive.infolist()}

        def read_array(name: str) -> NDArray[Any]:
            # Each member is read once, so a small file cannot fill memory by repeating one.
            with archive.open(unread.pop(name)) as member:
                return _read_array(member)

        model = Decoder(read_array, trusted).decode(manifest["model"])
        if not hasattr(model, "fit"):
            raise ValueError("the file holds no estimator")
        return model


def needs_trust(path: str | Path) -> list[str]:
    """Return the names that `load_model` must be given in `trusted`. Nothing is imported."""
    with _opened(path) as (_, manifest):
        return sorted(set(foreign_classes(manifest["model"])))


def read_about(path: str | Path) -> dict[str, Any]:
    """Return the notes that were saved with a model, without loading the model."""
    with _opened(path) as (_, manifest):
        return dict(manifest["about"])


def _entry(name: str) -> zipfile.ZipInfo:
    """Describe a member in a way that no clock, user or operating system changes."""
    entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    entry.create_system = 3  # Unix
    entry.external_attr = 0o644 << 16
    return entry


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Yield the archive and its manifest, and turn any failure to read them into one line."""
    try:
        stream = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise ChalklabError(f"Cannot load {path}: {error.strerror}.") from None
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            yield archive, _read_manifest(archive, os.fstat(stream.fileno()).st_size)
    except RefusedError as refusal:
        raise ChalklabError(f"Cannot load {path}: {refusal}.") from None
    except Exception as error:  # zipfile, json and NumPy report bad bytes in a dozen ways
        problem = "it is damaged, incomplete or not a Chalklab model"
        raise ChalklabError(f"Cannot load {path}: {problem}.") from error


def _read_manifest(archive: zipfile.ZipFile, file_bytes: int) -> dict[str, Any]:
    entries = archive.infolist()
    compressed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
    if compressed or sum(entry.file_size for entry in entries) > file_bytes:
        raise ValueError("members could unpack to more than the file's size")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    version = manifest["version"]
    if manifest["format"] != FORMAT or type(version) is not int or version < 1:
        raise ValueError("another format")
    if version > VERSION:
        raise RefusedError(
            f"it has format version {version}, and this Chalklab reads up to {VERSION}. "
            "Upgrade Chalklab"
        )
    return manifest


def _read_array(member: IO[bytes]) -> NDArray[Any]:
    array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
    if member.read(1):  # zipfile checks the CRC only on reaching a member's end
        raise ValueError("bytes follow the array")
    return array
