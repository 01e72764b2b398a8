"""`chalklab init`: a new project."""

from pathlib import Path
from typing import Any

from chalklab.pipeline.template.new_project import create_project


def main(
    folder: Path, data: Path | None, empty: bool = False, title: str | None = None, **options: Any
) -> None:
    create_project(folder, data, empty, title, options)
    step = "chalklab new NAME" if empty else "dvc repro"
    print(f"Made a project in {folder}. Go there and run `{step}`.")
