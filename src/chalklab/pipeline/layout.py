"""What `dvc repro` builds: the contents of conf/pipeline.yaml."""

import re
from dataclasses import dataclass, field

from chalklab.errors import SettingError, suggestion
from chalklab.files import read_json
from chalklab.pipeline.project import Project

# Names become parts of commands, paths and DVC stage names.
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
RESERVED = {"comparisons", "runs"}  # folders beside the chapters' own


@dataclass
class Placement:
    chapter: str
    dataset: str


@dataclass
class Layout:
    title: str | None = None  # of the book
    datasets: list[str] = field(default_factory=list)
    chapters: list[str] = field(default_factory=list)
    experiments: dict[str, Placement] = field(default_factory=dict)
    comparisons: list[str] = field(default_factory=list)

    @classmethod
    def configured(cls, project: Project) -> "Layout":
        """Return the layout as the configure stage checked it."""
        plain = read_json(project.config / "pipeline.json")
        experiments = {name: Placement(**place) for name, place in plain["experiments"].items()}
        return cls(**plain | {"experiments": experiments})

    def experiments_of(self, chapter: str) -> list[str]:
        return [name for name, place in self.experiments.items() if place.chapter == chapter]

    def check_settings(self) -> None:
        for key in ("datasets", "chapters", "experiments", "comparisons"):
            for name in getattr(self, key):
                if not NAME.fullmatch(name):
                    raise SettingError(key, f"has {name!r}; names take letters, digits, _ and -")
        for name, place in self.experiments.items():
            _require(f"experiments.{name}.chapter", place.chapter, "chapters", self.chapters)
            _require(f"experiments.{name}.dataset", place.dataset, "datasets", self.datasets)
        for name in self.comparisons:
            _require("comparisons", name, "datasets", self.datasets)
        for name in sorted(RESERVED.intersection(self.chapters)):
            raise SettingError("chapters", f"cannot have {name!r}, which names a folder of ours")


def _require(key: str, name: str, listed_in: str, names: list[str]) -> None:
    if name not in names:
        hint = suggestion(name, names) if names else ""
        raise SettingError(key, f"has {name!r}, which is not listed in {listed_in}. {hint}".strip())
