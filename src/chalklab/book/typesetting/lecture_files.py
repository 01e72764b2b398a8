"""The files that a lecture's text names, and the links that it makes."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

LINK_PREFIX = "./.link/"  # with a lecture's name and a number, it stands for a link's address


@dataclass(frozen=True)
class WrittenLink:
    address: str  # as it was written
    place: str  # such as "lectures/A/lecture.md, line 9"


@dataclass
class LectureFiles:
    """`folders` are searched in turn. The last is the lecture's own."""

    folders: Sequence[Path]
    locate: Callable[[str], str] = str  # gives the place of an address in the text being read
    links: list[WrittenLink] = field(default_factory=list)
    missing_pictures: list[WrittenLink] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.folders[-1]

    def site_path(self, name: str) -> str | None:
        """Return a file's path from lectures/, which the site mirrors. Beyond it, there is none."""
        path = posixpath.normpath(posixpath.join(self.folder.name, name.replace("\\", "/")))
        return None if PureWindowsPath(name).anchor or path.split("/")[0] == ".." else path

    def find(self, name: str) -> Path | None:
        if (path := self.site_path(name)) is None:
            return None
        top, _, rest = path.partition("/")
        own = [(folder, rest) for folder in self.folders] if top == self.folder.name else []
        places = [*own, (self.folder.parent, path)]
        return next((folder / rest for folder, rest in places if _has_file(folder, rest)), None)

    def link(self, address: str) -> str:
        """Record a link. What it leads to is known only when every lecture has been read."""
        self.links.append(WrittenLink(address, self.locate(address)))
        return f"{LINK_PREFIX}{self.folder.name}/{len(self.links) - 1}"


def _has_file(folder: Path, path: str) -> bool:
    """Letter case counts on Windows and macOS too, as it will on a web server."""
    if not (folder / path).is_file():
        return False
    for part in path.split("/"):
        if normalize("NFC", part) not in {normalize("NFC", each.name) for each in folder.iterdir()}:
            return False
        folder /= part
    return True
