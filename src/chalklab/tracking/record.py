"""A finished run, described without MLflow so that it can wait on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chalklab.files import digest_of, digest_path, read_json, write_json

SWEEP_TAG, BEST_TAG = "sweep", "best"


@dataclass
class RunRecord:
    """What MLflow shows of one run.

    Use the same names for every model: parameters such as `model` and `model.k`, metrics such as
    `validation.accuracy`, and the artifact `boundary.png`. Users' own text belongs in values,
    never in keys. `curves` maps a metric to (step, value) pairs.

    A record with the tag `sweep` is a sweep, and its children are its points.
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

    def keyed(self) -> "KeyedRun":
        """Give this run and its children their content hashes. No hash is published twice."""
        if SWEEP_TAG not in self.tags:
            return self._keyed_as(digest_of(self.to_plain(digest_path)))
        # Names, tags and the order of points follow from how the sweep was typed.
        results = [digest_of(point._result()) for point in self.children]
        key = digest_of(self.experiment, self.params, self.metrics, sorted(results))
        # A run has one parent, so a point that two sweeps share is a run in each.
        points = zip(self.children, results, strict=True)
        return KeyedRun(key, self, [point._keyed_as(digest_of(key, at)) for point, at in points])

    def _keyed_as(self, key: str) -> "KeyedRun":
        children = [child._keyed_as(digest_of(key, at)) for at, child in enumerate(self.children)]
        return KeyedRun(key, self, children)

    def _result(self) -> dict[str, Any]:
        return self.to_plain(digest_path) | dict.fromkeys(["experiment", "name", "tags"])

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


@dataclass(frozen=True)
class KeyedRun:
    """A record with the hash by which a store knows it."""

    key: str
    record: RunRecord
    children: list["KeyedRun"]

    def all_keys(self) -> Iterator[str]:
        yield self.key
        for child in self.children:
            yield from child.all_keys()
