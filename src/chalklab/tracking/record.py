"""A finished run, described without MLflow so that it can wait on disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chalklab.files import digest_of, digest_path, read_json, write_json


@dataclass
class RunRecord:
    """What MLflow shows of one run.

    Use the same names for every model: parameters such as `model` and `model.k`, metrics such as
    `validation.accuracy`, and the artifact `boundary.png`. Users' own text belongs in values,
    never in keys. `curves` maps a metric to (step, value) pairs.
    """

    experiment: str
    name: str
    params: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    artifacts: dict[str, Path] = field(default_factory=dict)
    model: Path | None = None
    failed: bool = False
    children: list["RunRecord"] = field(default_factory=list)

    def key(self) -> str:
        """Return a hash of the content. A run that has it is never published a second time."""
        return digest_of(self.to_plain(digest_path))

    def to_plain(self, stand_for: Callable[[Path], str]) -> dict[str, Any]:
        """Return nested dictionaries, with the result of `stand_for` in place of each file."""
        return vars(self) | {
            "artifacts": {name: stand_for(path) for name, path in self.artifacts.items()},
            "model": self.model and stand_for(self.model),
            "children": [child.to_plain(stand_for) for child in self.children],
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any], folder: Path) -> "RunRecord":
        """Read back a record whose files are named relative to `folder`."""
        located = {
            "artifacts": {name: folder / path for name, path in plain["artifacts"].items()},
            "model": plain["model"] and folder / plain["model"],
            "children": [cls.from_plain(child, folder) for child in plain["children"]],
        }
        return cls(**plain | located)

    def save(self, path: Path, folder: Path) -> None:
        write_json(path, self.to_plain(lambda file: file.relative_to(folder).as_posix()))

    @classmethod
    def load(cls, path: Path, folder: Path) -> "RunRecord":
        return cls.from_plain(read_json(path), folder)
