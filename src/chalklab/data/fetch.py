"""Downloading the lectures' original data. Nothing else in Chalklab reaches the internet."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pooch
import requests

from chalklab.errors import ChalklabError, suggestion
from chalklab.files import PARTIAL_SUFFIX

TIMEOUT_SECONDS = 30
PAUSES = (2, 5, 15)  # seconds before each further try
_PASSING_REFUSALS = {403, 429, 500, 502, 503, 504}  # 20 Newsgroups' host says 403 when it is busy


class Download(NamedTuple):
    path: str  # below the raw folder
    address: str
    sha256: str


_GITHUB = "https://raw.githubusercontent.com"
_COURSE = f"{_GITHUB}/SzamanFL/umz20/6689d6b69e5cb349999846ac7768028953ff65af/wyk"
_KLEISTER = f"{_GITHUB}/applicaai/kleister-nda/c2c7bf069b919bfb618b268fda2a2c079c0db316"
_COURSE_FILES = {
    "iris.csv": "1692ac7ac4b4bb267d6f1b4da75fdb4ca597fc1b6232ceefcdc70e63f66465cd",
    "bayes_nasty.tsv": "183e26afcb11b635642ab4c797d9be0a58b0b1aa7292fe8125e367cc7e83a097",
    "classification.tsv": "bb22970163ac4e6906a0106a393043b453efac083b7ee2e086f46406593990cc",
}
_KLEISTER_FILES = {
    "in-header.tsv": "441aaa02bedfd3f9db56596dcc364f55b7f77c9464296de8ff1e7c6efcd5b46f",
    "train/in.tsv.xz": "f8bd7eb0f05829b470040e31164ca5735c22d758754b5fd59e272ac33a4eddd7",
    "train/expected.tsv": "db71adab8293add4380c4c87b6025e6f660c4fed772fda902a79e3f7547b35e9",
    "dev-0/in.tsv.xz": "728e6b4ce5f2347a596b9ed28f04fcee07b712cc12362155e489b2fe3e26eb48",
    "dev-0/expected.tsv": "2ac328d80ad15688a613d78d96384dca0f13aa99fad1952012a55a31052dca34",
    "test-A/in.tsv.xz": "56d78e21545497fd2e0ef6d6ccfe36556a8ff8b6d080f75eb21ad0c979f0c1f8",
}

# Each original is one file or one folder in the raw folder.
ORIGINALS: dict[str, list[Download]] = {
    **{
        Path(file).stem: [Download(file, f"{_COURSE}/{file}", sha256)]
        for file, sha256 in _COURSE_FILES.items()
    },
    "kleister-nda": [
        Download(f"kleister-nda/{file}", f"{_KLEISTER}/{file}", sha256)
        for file, sha256 in _KLEISTER_FILES.items()
    ],
    "20news-bydate": [
        Download(
            "20news-bydate.tar.gz",
            "https://ndownloader.figshare.com/files/5975967",  # as in scikit-learn's loader
            "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
        )
    ],
}


def fetch(
    raw_folder: Path,
    names: Iterable[str] | None = None,
    *,
    originals: Mapping[str, list[Download]] = ORIGINALS,
    progress: bool = True,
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
            _download_whole(originals[name], target, progress)
            lines.append(f"Downloaded {target}.")
        except ChalklabError as error:
            failures[name] = error
    if failures:
        files = [file for name in failures for file in originals[name]]
        by_hand = "; ".join(f"{file.address} as {raw_folder / file.path}" for file in files[:2])
        raise ChalklabError(
            f"Could not fetch {', '.join(failures)}. {next(iter(failures.values()))} "
            f"Run `chalklab fetch` again, or place the files by hand: in a browser, save {by_hand}"
            f"{', and so on (docs/data.md lists them)' if files[2:] else ''}. "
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


def _download_whole(files: list[Download], target: Path, progress: bool) -> None:
    """Gather and check all the files in a hidden folder, and then move them in with one rename."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{target.name}."
        for leftover in target.parent.glob(f"{prefix}*{PARTIAL_SUFFIX}"):  # of a killed run
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, prefix, target.parent) as scratch:
            for file in files:
                _download(file, Path(scratch, file.path), progress)
            if not all(Path(scratch, file.path).exists() for file in files):
                raise ChalklabError("Another fetch, running at once, cleared this one's files.")
            if not _is_taken(target):
                Path(scratch, target.name).replace(target)
    except OSError as error:
        raise ChalklabError(f"Cannot write {target}: {error.strerror}.") from error


def _download(file: Download, path: Path, progress: bool) -> None:
    try:
        for pause in PAUSES:
            try:
                return _retrieve(file, path, progress)
            except requests.HTTPError as error:
                if error.response is None or error.response.status_code not in _PASSING_REFUSALS:
                    raise
                if progress:
                    print(f"{error}. Trying again in {pause} s.", file=sys.stderr)
                time.sleep(pause)
        return _retrieve(file, path, progress)
    except requests.HTTPError as error:
        raise ChalklabError(f"The server refused: {error}.") from error
    except requests.RequestException as error:
        raise ChalklabError(f"The connection to {file.address} failed or broke off.") from error
    except ValueError as error:
        raise ChalklabError(f"What came from {file.address} has the wrong checksum.") from error


def _retrieve(file: Download, path: Path, progress: bool) -> None:
    downloader = pooch.HTTPDownloader(progressbar=progress, timeout=TIMEOUT_SECONDS)
    pooch.retrieve(file.address, file.sha256, path.name, path.parent, downloader=downloader)
