"""Where things are in a project."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from chalklab.errors import ChalklabError

PACKAGE = Path(__file__).parents[1]
# A wheel carries the project's files (see pyproject.toml); in a checkout they are at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
# Names the project to a notebook, which runs in a scratch copy outside it.
PROJECT_VARIABLE = "CHALKLAB_PROJECT"


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Project | None":
        """Return the project that holds a folder, if one does."""
        for root in (folder, *folder.parents):
            if (root / "dvc.yaml").is_file() and (root / "conf" / "pipeline.yaml").is_file():
                return cls(root)
        return None

    @classmethod
    def find(cls) -> "Project":
        """Start from the working directory, which `dvc exp run --temp` moves to its own copy."""
        project = cls.around(Path.cwd())
        if project is None:
            raise ChalklabError("This is not in a Chalklab project. `chalklab init DIR` makes one.")
        project.allow_imports()
        return project

    @property
    def code_folders(self) -> list[Path]:
        """Where a `_target_` may name a module of the user's own."""
        return [self.root, self.root / "src"]

    def allow_imports(self) -> None:
        sys.path += [str(folder) for folder in self.code_folders if str(folder) not in sys.path]

    @property
    def workspace(self) -> "Project":
        """The user's own project, also when this is DVC's temporary copy of it."""
        original = Path(os.environ.get("DVC_ROOT", self.root))
        is_copy = self.root.is_relative_to(original.resolve() / ".dvc")
        return Project(original.resolve()) if is_copy else self

    @property
    def conf(self) -> Path:
        return self.root / "conf"

    @property
    def lectures(self) -> Path:
        return self.root / "lectures"

    @property
    def data(self) -> Path:
        """What every lecture and every model class of the user's may read."""
        return self.root / "data"

    @property
    def raw(self) -> Path:
        return self.data / "raw"

    @property
    def build(self) -> Path:
        return self.root / "build"

    @property
    def code(self) -> Path:
        """The hashes of each stage's code."""
        return self.build / "code"

    @property
    def compositions(self) -> Path:
        """What Hydra made of conf/, before params.yaml is applied."""
        return self.build / "composed.yaml"

    @property
    def config(self) -> Path:
        return self.build / "config"

    @property
    def results(self) -> Path:
        return self.build / "results"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def figures(self) -> Path:
        return self.build / "figures"

    @property
    def site(self) -> Path:
        return self.build / "site"

    @property
    def scores(self) -> Path:
        return self.build / "scores"

    @property
    def outputs(self) -> Path:
        """Everything that `chalklab run` writes. DVC never looks here."""
        return self.root / "outputs"

    def is_input(self, path: Path) -> bool:
        """Tell a model's input from what the pipeline writes, and from a model's own log."""
        written = self.build, self.reports, self.outputs
        return path.suffix != ".log" and not any(map(path.is_relative_to, written))

    def dataset(self, name: str) -> Path:
        return self.build / "data" / f"{name}.parquet"

    def models(self, chapter: str, experiment: str) -> Path:
        return self.build / "models" / chapter / experiment
