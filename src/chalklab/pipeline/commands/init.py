"""`chalklab init`: a new project, for the lectures or around a user's file."""

import re
import shutil
import subprocess
import unicodedata
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source
from chalklab.data.tables import find_column
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.comparison.settings import ComparisonSettings
from chalklab.files import remove, replacing, write_text
from chalklab.pipeline.commands.options import picked
from chalklab.pipeline.fingerprints import PACKAGE

# A wheel carries the project's files (see pyproject.toml); in a checkout they are at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FILES = [
    "conf",
    "dvc.yaml",
    "params.yaml",
    "data/raw/README.md",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
]
PIPELINE = """\
# What `dvc repro` builds. DVC reads this file to wire its stages together.

# Files in conf/data/.
datasets: ["{name}"]

# Datasets to put through every suitable model, with their settings in conf/comparison/.
comparisons: ["{name}"]

# To train one model, add a file to conf/experiment/ and list it here:
#   chapters: [mine]
#   experiments:
#     my_experiment: {{chapter: mine, dataset: {name}}}
chapters: []
experiments: {{}}
"""


def main(folder: Path, data: Path | None, **options: Any) -> None:
    if folder.exists() and (
        folder.is_file() or {e.name for e in folder.iterdir()} - {".git", ".venv"}
    ):
        raise ChalklabError(f"{folder} is not empty. Name a new folder.")
    comparison, source = picked(ComparisonSettings, options), picked(Source, options)
    comparison.check_settings()
    if data is None and comparison.target is not None:
        raise SettingError("target", "needs --data, the file that holds that column")
    # Built aside and then moved in, so that bad input leaves nothing behind.
    with replacing(folder.resolve() / ".chalklab") as draft:
        for name in FILES:
            _copy(TEMPLATE / name, draft / name)
        if data is not None:
            _around_file(draft, data, source, comparison)
    for entry in (folder / ".chalklab").iterdir():
        entry.rename(folder / entry.name)
    (folder / ".chalklab").rmdir()
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    print(f"Made a project in {folder}. Go there and run `dvc repro`.")


def _around_file(root: Path, data: Path, source: Source, comparison: ComparisonSettings) -> None:
    dataset = read_dataset(data, source, comparison.target)
    if dataset.kind == "table" and comparison.target is None:
        raise SettingError("target", "must name the column to predict")
    source.path = data.resolve().name
    _copy(data, root / "data" / "raw" / source.path)
    for lecture_part in [
        *root.glob("conf/data/*"),
        *root.glob("conf/experiment/*"),
        *root.glob("conf/sweep/*"),
    ]:
        if lecture_part.name != "custom.yaml":
            remove(lecture_part)
    ascii_name = unicodedata.normalize("NFKD", source.path.partition(".")[0]).encode(
        "ascii", "ignore"
    )
    name = "_".join(re.findall(r"[a-z0-9]+", ascii_name.decode().lower()))
    if not name[:1].isalpha() or yaml.safe_load(name) != name:
        name = f"data_{name}".rstrip("_")  # YAML would read 2024 or no as something else
    described: dict[str, Any] = {
        "source": source.given(),
        "kind": dataset.kind,
    }
    if dataset.kind == "table":
        described["target"] = find_column(dataset.table, str(comparison.target))
    settings = {k: v for k, v in asdict(comparison).items() if k not in ("target", "seed")}
    write_text(root / "conf" / "data" / f"{name}.yaml", _yaml(described))
    write_text(root / "conf" / "comparison" / f"{name}.yaml", _yaml(settings))
    write_text(root / "conf" / "pipeline.yaml", PIPELINE.format(name=name))
    write_text(root / "params.yaml", f"seed: {comparison.seed}\n")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)


def _yaml(content: dict[str, Any]) -> str:
    return yaml.safe_dump(
        _literal(content), sort_keys=False, allow_unicode=True, default_style=None
    )


def _literal(value: Any) -> Any:
    """Keep `${` in a column's name from being read as one of Hydra's interpolations."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", "\\${") if isinstance(value, str) else value
