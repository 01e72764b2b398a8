"""Model files: a zip of one JSON manifest and NumPy arrays, as in docs/model-format.md."""

import json
import os
import shlex
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from chalklab.errors import ChalklabError
from chalklab.files import plain, replacing
from chalklab.prediction.storage import versions
from chalklab.prediction.storage.migrations import migrated_about
from chalklab.prediction.storage.state import Decoder, Encoder
from chalklab.prediction.storage.trust import (
    FORMAT_1_MODULES,
    RefusedError,
    Trust,
    names_to_trust,
    package_of,
)
from chalklab.prediction.table_pipeline import TablePipeline, names_columns

SUFFIX = ".chalk"
FORMAT = "chalklab-model"
VERSION = 3
MANIFEST = "manifest.json"


def save_model(model: Any, path: str | Path, about: dict[str, Any] | None = None) -> None:
    """Write an estimator to one file, whole or not at all. Equal models give equal bytes.

    `about` holds any JSON-like notes, which `read_about` gives back. A model that a command
    made brings its own.
    """
    if isinstance(model, TablePipeline):
        model, about = model.plain(), {**model.about, **(about or {})}
    encoder = Encoder()
    try:
        described = _describe(model, encoder)
    except Exception as error:  # another library's `__getstate__` may fail in any way
        raise ChalklabError(f"Cannot save this {type(model).__name__}: {error}.") from error
    manifest = {"format": FORMAT, "version": VERSION, "about": plain(about or {})}
    text = json.dumps(manifest | described, indent=1, allow_nan=False)
    with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_entry(MANIFEST), text + "\n")
        for name, array in encoder.arrays.items():
            with archive.open(_entry(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def load_model(path: str | Path, trusted: Iterable[Any] = ()) -> Any:
    """Read an estimator back, without running any code from the file.

    `trusted` lists classes or functions, or their dotted names. Ours and scikit-learn's need none.
    A model saved under another version of its library gives the same answers on a few made-up
    rows, or is refused. If it cannot be tested so, there is a warning.
    """
    with _opened(path) as (archive, manifest):
        trust = Trust([trusted] if isinstance(trusted, str) else trusted)
        if lacking := trust.lacking(manifest["model"]):
            flags = " ".join(f"--trust {shlex.quote(name)}" for name in lacking)
            raise RefusedError(
                "it uses code that is neither Chalklab's nor known to be safe. "
                f"If you trust it, add {flags} (in Python, trusted={lacking})"
            )
        unread = {entry.filename: entry for entry in archive.infolist()}

        def read_array(name: str) -> NDArray[Any]:
            # Each member is read once, so a small file cannot fill memory by repeating one.
            with archive.open(unread.pop(name)) as member:
                return _read_array(member)

        model, caveat = _rebuild(manifest, Decoder(read_array, trust))
        if type(model) is Pipeline and names_columns(manifest["about"]):
            model = TablePipeline.of(model, migrated_about(manifest["about"], manifest["version"]))
    if caveat:
        warnings.warn(f"{path}: {caveat}. Fit it again to be sure.", stacklevel=2)
    return model


def needs_trust(path: str | Path) -> list[str]:
    """Return the names that `load_model` must be given in `trusted`, without importing them.

    Passing them on unread is as safe as running the file's author's code.
    """
    with _opened(path) as (_, manifest):
        return names_to_trust(manifest["model"])


def read_about(path: str | Path) -> dict[str, Any]:
    """Return the notes that were saved with a model, without loading the model."""
    with _opened(path) as (_, manifest):
        return dict(manifest["about"])


def _describe(model: Any, encoder: Encoder) -> dict[str, Any]:
    if not hasattr(model, "fit"):
        raise RefusedError("it is not an estimator")
    described, probes = encoder.encode(model, "model"), []
    if versions.library_steps(model):  # probing a copy also shows that the file will load
        copy = Decoder(encoder.arrays.__getitem__, Trust(encoder.named.values())).decode(described)
        probes = versions.probe(copy)
    packages = set(map(package_of, encoder.named)) - {"chalklab", "numpy", "scipy"}
    libraries = versions.installed_versions(packages)
    return {"libraries": libraries, "probes": probes, "model": described}


def _rebuild(manifest: dict[str, Any], decoder: Decoder) -> tuple[Any, str]:
    """Return the model, and a caveat if it cannot be shown to answer as it did."""
    libraries = manifest.get("libraries", {})
    try:
        model = decoder.decode(manifest["model"])
        if not hasattr(model, "fit"):
            raise ValueError("the file holds no estimator")
        if manifest["version"] == 1:
            change, untested = "it does not record its library's version", _beyond_format_1(model)
        elif change := versions.changed_versions(libraries):
            untested = versions.untested_steps(model, manifest["probes"])
        else:
            return model, ""
    except Exception as error:
        if not (change := versions.changed_versions(libraries)):
            raise
        problem = error if isinstance(error, RefusedError) else "it cannot be rebuilt here"
        advice = "Install that version, or fit the model again"
        raise RefusedError(f"{change}, and {problem}. {advice}") from error
    if not untested:
        return model, ""
    return model, f"{change}, so its {', '.join(untested)} may answer differently"


def _beyond_format_1(model: Any) -> list[str]:
    """Name scikit-learn's steps, other than the simple ones that format 1 vouched for."""
    simple = tuple(f"sklearn.{module}" for module in FORMAT_1_MODULES)
    kinds = map(type, versions.library_steps(model))
    return [
        kind.__name__
        for kind in kinds
        if package_of(kind.__module__) == "sklearn" and not kind.__module__.startswith(simple)
    ]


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
