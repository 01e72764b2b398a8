"""What `dvc repro` builds: the contents of conf/pipeline.yaml."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import PurePath

import yaml

from chalklab.errors import SettingError, suggestion
from chalklab.files import read_json
from chalklab.pipeline.project import Project
from chalklab.rules import check, whole

# Names become parts of commands, paths and DVC stage names.
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
RESERVED = {"comparisons", "runs"}  # folders beside the chapters' own
WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass
class Placement:
    chapter: str
    dataset: str


@dataclass
class Layout:
    title: str | None = None  # of the book
    language: str = "en"  # of the pages' own words and numbers: a file in conf/language/
    cell_timeout: int = 300  # seconds for one cell of a notebook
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
        check("cell_timeout", self.cell_timeout, whole(1))
        for key in ("datasets", "chapters", "experiments", "comparisons"):
            seen: dict[str, str] = {}
            for name in getattr(self, key):
                if problem := name_problem(name, seen.get(name.lower())):
                    raise SettingError(key, f"has {name!r}, which {problem}")
                seen[name.lower()] = name
        for name, place in self.experiments.items():
            _require(f"experiments.{name}.chapter", place.chapter, "chapters", self.chapters)
            _require(f"experiments.{name}.dataset", place.dataset, "datasets", self.datasets)
        for name in self.comparisons:
            _require("comparisons", name, "datasets", self.datasets)
        for name in self.chapters:
            if name.lower() in RESERVED:
                raise SettingError("chapters", f"has {name!r}, which names a folder of Chalklab's")


def name_problem(name: str, namesake: str | None = None) -> str | None:
    """Say why a name cannot be a file's on every system. `namesake` is taken, in some case."""
    if not NAME.fullmatch(name):
        return "must be made of letters, digits, _ and -"
    if WINDOWS_DEVICE.fullmatch(name):
        return "Windows reserves for a device"
    if namesake == name:
        return "is there already"
    return namesake and f"Windows and macOS cannot tell from {namesake!r}"


def params_key(lecture: str) -> str:
    """Return a notebook's key in params.yaml. `dvc exp run -S` takes none that starts with 0-9."""
    return f"lecture_{lecture}" if lecture[0].isdigit() or lecture == "seed" else lecture


def is_text_in_yaml(name: str) -> bool:
    """YAML reads 2024, 1e3 or no as something else."""
    return yaml.safe_load(name) == name and not re.fullmatch(r"[\d_]+([eEo]-?\d+)?", name)


def lecture_name(file_name: str) -> str:
    """Return the name that a notebook gets as a lecture: `03-Trees` for `03 Trees.ipynb`."""
    stem = PurePath(file_name).name.removesuffix(".ipynb")
    name = "-".join(re.findall(r"[A-Za-z0-9_]+", _without_accents(stem)))
    is_fit = not name_problem(name) and name.lower() not in RESERVED and is_text_in_yaml(name)
    return name if is_fit else f"lecture-{name}".rstrip("-")


def dataset_name(file_name: str) -> str:
    """Return the name that a file gets as a dataset: `sales_2024` for `Sales 2024.csv.gz`."""
    stem = _without_accents(file_name.partition(".")[0]).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[a-z0-9]+", stem.lower()))
    is_fit = name[:1].isalpha() and not name_problem(name) and is_text_in_yaml(name)
    return name if is_fit else f"data_{name}".rstrip("_")


def _without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.translate(str.maketrans("łŁ", "lL")))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _require(key: str, name: str, listed_in: str, names: list[str]) -> None:
    if name not in names:
        hint = suggestion(name, names)
        raise SettingError(key, f"has {name!r}, which is not listed in {listed_in}. {hint}")
