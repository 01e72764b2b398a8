"""An exercise's cases with their right results: all that grading needs, as plain data."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from chalklab.authored import Mistake, importing_from, read_text
from chalklab.book.grading import Call, Case, Datasets, Exercise, FunctionExercise
from chalklab.book.grading.reference import CallReference, Reference
from chalklab.errors import ChalklabError
from chalklab.files import write_text
from chalklab.seeds import derive_seed

DEFINITION, STARTER, TEXTBOOK, SAVED_KEY = "exercise.py", "starter.py", "textbook.py", "cases.json"


@dataclass
class AnswerKey:
    exercise: str
    names: list[str]  # what an answer is expected to be called
    references: list[Any]  # all of them a `Reference`, or all a `CallReference`
    needs_probabilities: bool = False
    unseen: "AnswerKey | None" = None  # other cases, where students have been given these

    @property
    def is_function(self) -> bool:
        return isinstance(self.references[0], CallReference)


_SAVED_TYPES = {each.__name__: each for each in (AnswerKey, Reference, CallReference, Case, Call)}


def exercises_in(lectures: Iterable[Path]) -> dict[str, Path]:
    """Return each exercise's folder by its name. A later lecture's replaces an earlier one's."""
    return {
        folder.name: folder
        for lecture in lectures
        for folder in sorted(lecture.glob("exercises/*"))
        if (folder / DEFINITION).is_file() or (folder / SAVED_KEY).is_file()
    }


def answer_key(folder: Path, datasets: Datasets, seed: int) -> AnswerKey:
    """Solve an exercise's cases. A folder that students were given has them solved already."""
    if not (folder / DEFINITION).is_file():
        return _load(folder / SAVED_KEY)
    random = np.random.default_rng(derive_seed(seed, folder.name))
    starter = read_text(folder / STARTER) if (folder / STARTER).exists() else ""
    key = AnswerKey(folder.name, [folder.name], [])
    key.names += re.findall(r"(?m)^(?:class|def) (\w+)", starter)[-1:]
    with importing_from(folder) as load:
        exercise = getattr(load(Path(DEFINITION).stem), "EXERCISE", None)
        if isinstance(exercise, FunctionExercise):
            key.names.append(getattr(exercise.function, "__name__", folder.name))
            calls = exercise.cases(datasets, random)
            key.references = [CallReference.of(exercise, call) for call in calls]
        elif isinstance(exercise, Exercise):
            key.needs_probabilities = exercise.needs_probabilities
            cases = exercise.cases(datasets, random)
            key.references = [Reference.of(exercise, _shuffled(case, random)) for case in cases]
        else:
            wanted = "Exercise(model, cases) or FunctionExercise(function, cases)"
            raise Mistake(folder / DEFINITION, 1, f"it must set EXERCISE = {wanted}.")
    if not key.references:
        raise Mistake(folder / DEFINITION, 1, "its cases function yields no case.")
    return key


def write_exercises(lecture: Path, destination: Path, datasets: Datasets) -> None:
    """Give students each exercise's starter and solved cases. Its code may hold the solution."""
    for name, folder in exercises_in([lecture]).items():
        try:
            text = json.dumps(answer_key(folder, datasets, seed=0), default=_encoded)
        except TypeError as error:
            print(f"Students cannot check the exercise {name} by themselves: {error}")
            continue
        write_text(destination / "exercises" / name / SAVED_KEY, text)
        if (folder / STARTER).exists():
            write_text(destination / "exercises" / name / STARTER, read_text(folder / STARTER))


def _shuffled(case: Case, random: np.random.Generator) -> Case:
    """Keep a row of each class first, so that classes may be sorted or taken as they appear."""
    X, y, queries = map(np.asarray, (case.X, case.y, case.queries))
    firsts = np.unique(y, return_index=True)[1]
    rows = [*firsts, *random.permutation(np.setdiff1d(range(len(y)), firsts))]
    return replace(case, X=X[rows], y=y[rows], queries=queries)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"_type": "array", "object": value.tolist(), "dtype": value.dtype.str}
    if isinstance(value, np.generic):
        return value.item()
    if is_dataclass(value) and type(value) in _SAVED_TYPES.values():
        return {"_type": type(value).__name__, **vars(value)}
    raise TypeError(f"a case holds a {type(value).__name__}, which JSON cannot.")


def _decoded(fields: dict[str, Any]) -> Any:
    kind = fields.pop("_type", None)
    return fields if kind is None else (_SAVED_TYPES | {"array": np.array})[kind](**fields)


def _load(path: Path) -> AnswerKey:
    try:
        key = json.loads(path.read_bytes(), object_hook=_decoded)
    except (ValueError, TypeError, KeyError):
        key = None
    if not isinstance(key, AnswerKey):
        raise ChalklabError(f"{path} is damaged, or of another release. Download it again.")
    return key
