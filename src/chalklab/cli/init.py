"""`chalklab init`: a new project."""

from pathlib import Path
from typing import Any

from chalklab.pipeline.template.new_project import create_project
from chalklab.pipeline.template.notebook_import import NotebookImport, import_course


def main(
    folder: Path,
    data: Path | None,
    empty: bool = False,
    notebooks: Path | None = None,
    title: str | None = None,
    **options: Any,
) -> None:
    course = import_course(notebooks) if notebooks else NotebookImport() if empty else None
    create_project(folder, data, course, title, options)
    if notebooks and course:
        print(*course.summary(), sep="\n")
    step = "chalklab new NAME" if empty else "dvc repro"
    print(f"Made a project in {folder}. Go there and run `{step}`.")
