"""Downloading lectures' original data. Nothing else in Chalklab reaches the internet."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pooch
import requests

from chalklab.data.builtin import Download
from chalklab.errors import ChalklabError, suggestion
from chalklab.files import PARTIAL_SUFFIX

TIMEOUT_SECONDS = 30
PAUSES = (2, 5, 15)  # seconds before each further try
_BUSY = {403, 429, 500, 502, 503, 504}  # 20 Newsgroups' host says 403 when it is busy


def fetch(
    raw_folder: Path, names: Iterable[str] = (), *, originals: Mapping[str, list[Download]]
) -> list[str]:
    """Download the named originals, or all, and return a line about each.

    Whatever is in `raw_folder` already is kept. One failure does not stop the others: the error
    comes at the end.
    """
    wanted = list(names or originals)
    for name in wanted:
        if name not in originals:
            raise ChalklabError(f"No original is called {name!r}. {suggestion(name, [*originals])}")
    pooch.get_logger().setLevel("WARNING")
    lines, failures = [], {}
    for name in wanted:
        target = raw_folder / Path(originals[name][0].path).parts[0]
        if _is_taken(target):
            lines.append(f"Kept {target}, {_condition(raw_folder, originals[name])}.")
            continue
        try:
            _download_whole(originals[name], target)
            lines.append(f"Downloaded {target}.")
        except ChalklabError as error:
            failures[name] = error
    if failures:
        files = [file for name in failures for file in originals[name]]
        by_hand = "; ".join(f"{file.address} as {raw_folder / file.path}" for file in files[:2])
        raise ChalklabError(
            f"Could not fetch {', '.join(failures)}. {next(iter(failures.values()))} "
            f"Run `chalklab fetch` again, or place the files by hand: in a browser, save {by_hand}"
            f"{', and so on (datasets.yaml lists them)' if files[2:] else ''}. "
            "Until then, stand-ins are used."
        )
    return lines


def _is_taken(target: Path) -> bool:
    return any(target.iterdir()) if target.is_dir() else target.exists()


def _condition(raw_folder: Path, files: list[Download]) -> str:
    for file in files:
        path = raw_folder / file.path
        if not path.is_file():
            return f"which lacks {file.path}; move it away to download the original"
        if pooch.file_hash(path) != file.sha256:
            return "which differs from the pinned download; move it away to get that"
    return "which is the original"


def _download_whole(files: list[Download], target: Path) -> None:
    """Gather and check all the files in a hidden folder, and then move them in with one rename."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{target.name}."
        for leftover in target.parent.glob(f"{prefix}*{PARTIAL_SUFFIX}"):  # of a killed run
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, prefix, target.parent) as scratch:
            for file in files:
                _download(file, Path(scratch, file.path))
            if not all(Path(scratch, file.path).exists() for file in files):
                raise ChalklabError("Another fetch, running at once, cleared this one's files.")
            if not _is_taken(target):
                Path(scratch, target.name).replace(target)
    except OSError as error:
        raise ChalklabError(f"Cannot write {target}: {error.strerror}.") from error


def _download(file: Download, path: Path, pauses: Sequence[int] = PAUSES) -> None:
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
    try:
        pooch.retrieve(file.address, file.sha256, path.name, path.parent, downloader=downloader)
    except requests.HTTPError as error:
        if not pauses or error.response is None or error.response.status_code not in _BUSY:
            raise ChalklabError(f"The server refused: {error}.") from error
        print(f"{error}. Trying again in {pauses[0]} s.", file=sys.stderr)
        time.sleep(pauses[0])
        _download(file, path, pauses[1:])
    except requests.RequestException as error:
        raise ChalklabError(f"The connection to {file.address} failed or broke off.") from error
    except ValueError as error:
        raise ChalklabError(f"What came from {file.address} has the wrong checksum.") from error
