"""`chalklab grade`"""

from functools import cache, partial
from pathlib import Path

from chalklab.authored import read_text
from chalklab.book.grading.grader import STARTER, exercises_in, grade
from chalklab.book.grading.student import Failure, isolated
from chalklab.errors import ChalklabError, suggestion
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.rules import Rule, check, whole


def main(exercise: str | None, answer: str | None, starter: bool, seed: int, timeout: float) -> int:
    project = Project.around(Path.cwd())
    roots = [TEMPLATE, *([project.root] if project else [])]
    known = exercises_in(folder for root in roots for folder in sorted(root.glob("lectures/*")))
    if exercise is None:
        raise ChalklabError(f"Name an exercise: {', '.join(known)}.")
    if exercise not in known:
        raise ChalklabError(f"There is no exercise {exercise!r}. {suggestion(exercise, [*known])}")
    if starter:
        print(read_text(known[exercise] / STARTER), end="")
        return 0
    parts = (answer or "").replace(":", ".").split(".")
    if len(parts) < 2 or "py" in parts[1:] or not all(part.isidentifier() for part in parts):
        raise ChalklabError("Name a class as module.Class: student.Mine is Mine in student.py.")
    check("--seed", seed, whole(0))
    check("--timeout", timeout, Rule(lambda s: 0 < s <= 86400, "above 0, and a day at most"))

    from chalklab.pipeline.datasets import dataset_in  # slow to import, and a starter needs none

    folders = [Path.cwd(), *(project.code_folders if project else [])]
    # A shipped exercise keeps its own data, though a project may use the same names for others.
    home = project if project and known[exercise].is_relative_to(project.lectures) else None
    datasets = cache(partial(dataset_in, home, seed=seed))
    with isolated(".".join(parts), folders, timeout) as student:
        try:
            for line in grade(known[exercise], student, datasets, seed):
                print(f"ok  {line}", flush=True)
        except Failure as failure:
            print(f"{answer} does not pass {exercise}.\n{failure}")
            return 1
    print(f"{answer} passes {exercise}.")
    return 0
