"""The datasets that lectures bring, as each lecture's datasets.yaml describes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from chalklab.authored import Entries, read_entries

CATALOGUE, MODULE = "datasets.yaml", "datasets"
EMBEDDED_ORIGINS = ("stand-in", "simulated", "original")


class Download(NamedTuple):
    path: str  # below the raw folder
    address: str
    sha256: str


@dataclass(frozen=True)
class Builtin:
    """`NAME(seed)` in the folder's datasets.py makes its embedded form.

    `read_NAME(path, source)`, if it is there, reads its original.
    """

    name: str
    folder: Path
    credit: str
    embedded: str | None  # the embedded form's origin, if there is such a form
    original: str | None  # a file or folder in data/raw/
    downloads: list[Download]
    entry: Entries

    def location(self, raw_folder: Path) -> Path | None:
        """Return the original, or None where the embedded form is used."""
        if self.original and (not self.embedded or (raw_folder / self.original).exists()):
            return raw_folder / self.original
        return None


def catalogue(folders: Iterable[Path]) -> dict[str, Builtin]:
    """Return the datasets of some lectures by name."""
    found: dict[str, Builtin] = {}
    for folder in folders:
        entries = read_entries(folder / CATALOGUE)
        for name in entries:
            if name in found:
                problem = f"the lecture {found[name].folder.name} has a dataset {name} too."
                raise entries.mistake(name, problem)
            found[name] = _builtin(str(name), folder, entries.section(name))
    return found


def _builtin(name: str, folder: Path, entry: Entries) -> Builtin:
    entry.allow(["credit", "embedded", "original", "address", "sha256"])
    original, embedded = entry.typed("original", str, "a file's name"), entry.get("embedded")
    if embedded not in (*EMBEDDED_ORIGINS, None) or not (embedded or original):
        raise entry.mistake("embedded", f"embedded must be one of {', '.join(EMBEDDED_ORIGINS)}.")
    downloads = []
    if address := entry.typed("address", str, "a web address"):
        entry.allow(entry, required=["original", "sha256"])
        if isinstance(sums := entry["sha256"], Entries):  # a folder, file by file
            downloads = [Download(f"{original}/{f}", f"{address}/{f}", str(sums[f])) for f in sums]
        else:
            downloads = [Download(original, address, str(sums))]
    for path in map(Path, [original or "", *(each.path for each in downloads)]):
        if path.anchor or ".." in path.parts or len(Path(original or "").parts) > 1:
            raise entry.mistake(
                "original", "original must be a file or folder in data/raw/ itself."
            )
    credit = entry.typed("credit", str, "text", "")
    return Builtin(name, folder, credit, embedded, original, downloads, entry)
