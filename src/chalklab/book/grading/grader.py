"""Running an exercise's cases on a student's class and on the library's model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chalklab.authored import Mistake, importing_from, short_path
from chalklab.book.grading import Case, Datasets, Exercise
from chalklab.book.grading.reference import Difference, Reference
from chalklab.book.grading.student import Failure, Student
from chalklab.errors import ChalklabError
from chalklab.seeds import derive_seed

DEFINITION, STARTER, TEXTBOOK = "exercise.py", "starter.py", "textbook.py"


def exercises_in(lectures: Iterable[Path]) -> dict[str, Path]:
    """Return each exercise's folder by its name. A later lecture's replaces an earlier one's."""
    found = (path for each in lectures for path in sorted(each.glob(f"exercises/*/{DEFINITION}")))
    return {path.parent.name: path.parent for path in found}


def grade(folder: Path, student: Student, datasets: Datasets, seed: int) -> Iterator[str]:
    """Yield a line for each case that agrees, and raise `Failure` at the first that does not."""
    exercise, references = _solve(folder, datasets, seed)
    parameters, methods = student.ask("describe")
    predictors = ["predict"]
    if references[0].probabilities is not None and (
        exercise.needs_probabilities or "predict_proba" in methods
    ):
        predictors.append("predict_proba")
    for method in ["fit", *predictors]:
        if method not in methods:
            raise Failure(f"The class has no method {method}.")
    for reference in references:
        case = reference.case
        where = case.data + "".join(f", with {key}={each}" for key, each in case.settings.items())
        if (arguments := _arguments(case.settings, parameters)) is None:
            default = exercise.model()
            if any(getattr(default, key, None) != each for key, each in case.settings.items()):
                continue  # a class without the setting is checked at the model's default alone
            where += ", which the class does not take"
        try:
            student.ask("construct", arguments or {})
            classes = student.ask("fit", case.X, case.y)
            reference.check({each: student.ask(each, case.queries) for each in predictors}, classes)
        except Failure as failure:
            raise Failure(f"{failure}\n  That was on {where}.") from None
        except Difference as difference:
            quantity, detail = difference.args
            hint = f"\n  {case.hint}" if case.hint and quantity == case.quantity else ""
            message = f"First difference: {quantity}.\n  On {where}:\n  {detail}{hint}"
            raise Failure(message) from None
        yield f"{case.quantity}, on {where}"


def check_textbook(folder: Path, datasets: Datasets, seed: int) -> int:
    """Grade the last class in textbook.py, and return the number of cases."""
    with importing_from(folder) as load:
        module = load(Path(TEXTBOOK).stem)
    classes = [each for each in vars(module).values() if isinstance(each, type)]
    if not (own := [each for each in classes if each.__module__ == module.__name__]):
        raise Mistake(folder / TEXTBOOK, 1, "the file defines no class.")
    try:
        return len(list(grade(folder, Student(own[-1]), datasets, seed)))
    except Failure as failure:
        problem = " ".join(str(failure).split())
        raise ChalklabError(
            f"{short_path(folder / TEXTBOOK)} differs from the library. {problem}"
        ) from None


def _solve(folder: Path, datasets: Datasets, seed: int) -> tuple[Exercise, list[Reference]]:
    random = np.random.default_rng(derive_seed(seed, folder.name))
    with importing_from(folder) as load:
        exercise = getattr(load(Path(DEFINITION).stem), "EXERCISE", None)
        if not isinstance(exercise, Exercise):
            raise Mistake(folder / DEFINITION, 1, "it must set EXERCISE = Exercise(model, cases).")
        cases = exercise.cases(datasets, random)
        references = [Reference(exercise, _shuffled(case, random)) for case in cases]
    if not references:
        raise Mistake(folder / DEFINITION, 1, "its cases function yields no case.")
    return exercise, references


def _shuffled(case: Case, random: np.random.Generator) -> Case:
    """Keep a row of each class first, so that classes may be sorted or taken as they appear."""
    X, y, queries = map(np.asarray, (case.X, case.y, case.queries))
    firsts = np.unique(y, return_index=True)[1]
    rows = [*firsts, *random.permutation(np.setdiff1d(range(len(y)), firsts))]
    return replace(case, X=X[rows], y=y[rows], queries=queries)


def _arguments(settings: Mapping[str, Any], parameters: list[str]) -> dict[str, Any] | None:
    """Pass settings by name; a lone one may go to the first parameter, whatever that is called."""
    if set(settings) <= set(parameters) or parameters[:1] == ["**"]:
        return dict(settings)
    if len(settings) == 1 and parameters:
        return dict(zip(parameters, settings.values(), strict=False))
    return None
