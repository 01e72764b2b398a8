"""The exercises that a user can reach: the shipped ones, a project's, and those handed out."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from chalklab.book.grading import grader
from chalklab.book.grading.answer import StudentAnswer
from chalklab.book.grading.answer_key import (
    TEXTBOOK,
    AnswerKey,
    answer_key,
    exercises_in,
    write_exercises,
)
from chalklab.book.grading.mark import Mark
from chalklab.book.grading.worker import MARKING
from chalklab.errors import ChalklabError, suggestion
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.rules import check, whole


@dataclass
class Catalogue:
    project: Project | None
    folders: dict[str, Path]

    @classmethod
    def around(cls, folder: Path) -> "Catalogue":
        """A student's copy of a lecture has its exercises beside the notebook."""
        project = Project.around(folder)
        shipped = sorted(TEMPLATE.glob("lectures/*"))
        own = sorted(project.lectures.glob("*")) if project else []
        return cls(project, exercises_in([*shipped, folder, *own]))

    def folder(self, exercise: str) -> Path:
        if exercise not in self.folders:
            hint = suggestion(str(exercise), [*self.folders])
            raise ChalklabError(f"There is no exercise {exercise!r}. {hint}")
        return self.folders[exercise]

    def answer_key(self, exercise: str, seed: int) -> AnswerKey:
        # A shipped exercise keeps its own data, though a project may use the same names for others.
        folder, project = self.folder(exercise), self.project
        home = project if project and folder.is_relative_to(project.lectures) else None
        return answer_key(folder, cache(partial(_dataset, home, seed=seed)), seed)


def grade(exercise: str, answer: Any, seed: int = 0) -> Mark:
    """Check a class or a function in this process, and return its mark with the feedback.

    While `chalklab grade` is marking the notebook that calls it, this runs no case.
    """
    if MARKING in os.environ:
        return Mark(exercise)
    check("seed", seed, whole(0))
    key = Catalogue.around(Path.cwd()).answer_key(exercise, seed)
    if not key.is_function and not isinstance(answer, type) and hasattr(answer, "fit"):
        answer = type(answer)
    if not callable(answer) or isinstance(answer, type) == key.is_function:
        kind = "function" if key.is_function else "class"
        raise ChalklabError(f"The answer to {exercise} is a {kind}. Give its name, without quotes.")
    return grader.grade(key, StudentAnswer(answer), getattr(answer, "__name__", "The answer"))


def textbook_mismatches(project: Project, lecture: Path) -> Iterator[str]:
    """Yield where a textbook differs from the library. `check` reports that beside the claims."""
    for name, folder in exercises_in([lecture]).items():
        if (folder / TEXTBOOK).exists():
            try:
                cases = grader.check_textbook(folder, partial(_prepared, project), seed=0)
                print(f"The textbook {name} agrees with the library on {cases} cases.")
            except ChalklabError as error:
                yield str(error)


def hand_out_exercises(project: Project, lecture: Path, destination: Path) -> None:
    write_exercises(lecture, destination, partial(_dataset, project, seed=0))


def _prepared(project: Project, name: str) -> Any:
    from chalklab.data.dataset import Dataset  # slow to import, and not always needed

    path = project.dataset(name)
    return Dataset.load(path) if path.exists() else _dataset(project, name, 0)


def _dataset(project: Project | None, name: str, seed: int) -> Any:
    from chalklab.pipeline.datasets import dataset_in  # slow to import, and not always needed

    return dataset_in(project, name, seed)
