"""Exercises: a student's class against the library's model, by what the two predict.

An exercise is a folder `exercises/NAME/` of a lecture. Its exercise.py defines `EXERCISE`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from chalklab.authored import Mistake, running, short_path
from chalklab.book.grading.student import Failure, Student
from chalklab.errors import ChalklabError
from chalklab.seeds import derive_seed

DEFINITION, STARTER, TEXTBOOK = "exercise.py", "starter.py", "textbook.py"
QUERIES = 150
Datasets = Callable[[str], Any]  # from a name in conf/data/ to its `Dataset`


@dataclass
class Case:
    """Rows to fit and rows to predict, chosen so that a new difference is down to `quantity`."""

    quantity: str
    data: str  # completes "On …"
    X: Any
    y: Any
    queries: Any
    hint: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # for both constructors
    tolerance: float | None = None  # in place of the exercise's


@dataclass
class Exercise:
    """`cases(datasets, random)` yields cases in the order in which the method computes things."""

    model: Callable[..., Any]
    cases: Callable[[Datasets, np.random.Generator], Iterable[Case]]
    tolerance: float = 1e-6  # for a probability; for a predicted number, times the spread of y
    needs_probabilities: bool = True  # if not, `predict_proba` is checked where there is one


def clusters(
    random: np.random.Generator, sizes: list[int], features: int, labels: Any = None
) -> tuple[Any, Any, Any]:
    """Return X, y and queries, for overlapping classes with their own centres and spreads."""
    position = np.repeat(range(len(sizes)), sizes)
    centres = random.normal(scale=0.8, size=(len(sizes), features))
    spreads = random.uniform(0.6, 1.6, size=(len(sizes), features))
    X = random.normal(centres[position], spreads[position])
    y = position if labels is None else np.asarray(labels)[position]
    return X, y, _between(X, random)


def lecture_rows(dataset: Any, target: str, random: np.random.Generator) -> tuple[Any, Any, Any]:
    """Return X, y and queries, from a table whose other columns are numbers."""
    X = dataset.table.drop(columns=target).to_numpy(float)
    return X, np.array(dataset.table[target].tolist()), _between(X, random)


def _between(X: Any, random: np.random.Generator) -> Any:
    one, other = X[random.integers(len(X), size=(2, QUERIES))]
    return one + random.random((QUERIES, 1)) * (other - one)


def exercises_in(lectures: Iterable[Path]) -> dict[str, Path]:
    """Return each exercise's folder by its name. A later lecture's replaces an earlier one's."""
    found = (path for each in lectures for path in sorted(each.glob(f"exercises/*/{DEFINITION}")))
    return {path.parent.name: path.parent for path in found}


def grade(folder: Path, student: Student, datasets: Datasets, seed: int) -> Iterator[str]:
    """Yield a line for each case that agrees, and raise `Failure` at the first that does not."""
    exercise, solved = _solved(folder, datasets, seed)
    parameters, methods = student.ask("describe")
    needed = ["fit", "predict"]
    if "predict_proba" in solved[0][1] and (
        exercise.needs_probabilities or "predict_proba" in methods
    ):
        needed.append("predict_proba")
    for method in needed:
        if method not in methods:
            raise Failure(f"The class has no method {method}.")
    for case, expected in solved:
        arguments = _arguments(case.settings, parameters)
        lacking = case.settings if arguments is None else {}
        if any(getattr(exercise.model(), key, None) != value for key, value in lacking.items()):
            continue  # a class without the setting is held to the model's default
        shown = "".join(f", with {key}={value}" for key, value in case.settings.items())
        where = f"{case.data}{shown}" + (", which the class does not take" if lacking else "")
        try:
            student.ask("construct", arguments or {})
            classes = student.ask("fit", case.X, case.y)
            answers = {method: student.ask(method, case.queries) for method in needed[1:]}
        except Failure as failure:
            raise Failure(f"{failure}\n  That was on {where}.") from None
        if found := _difference(case, expected, answers, classes):
            quantity, detail = found
            hint = f"\n  {case.hint}" if case.hint and quantity == case.quantity else ""
            raise Failure(f"First difference: {quantity}.\n  On {where}:\n  {detail}{hint}")
        yield f"{case.quantity}, on {where}"


def check_textbook(folder: Path, datasets: Datasets, seed: int) -> int:
    """Hold the last class in textbook.py to the library's model, and count the cases."""
    with running(folder) as load:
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


def _solved(folder: Path, datasets: Datasets, seed: int) -> tuple[Exercise, list[tuple[Case, Any]]]:
    """Return the exercise, and its cases with the model's answers."""
    solved, random = [], np.random.default_rng(derive_seed(seed, folder.name))
    with running(folder) as load:
        exercise = getattr(load(Path(DEFINITION).stem), "EXERCISE", None)
        if not isinstance(exercise, Exercise):
            raise Mistake(folder / DEFINITION, 1, "it must set EXERCISE = Exercise(model, cases).")
        for case in exercise.cases(datasets, random):
            case.X, case.y, case.queries = map(np.asarray, (case.X, case.y, case.queries))
            # Shuffled, but with the classes first seen in sorted order: either may order columns.
            firsts = np.unique(case.y, return_index=True)[1]
            rows = [*firsts, *random.permutation(np.setdiff1d(range(len(case.y)), firsts))]
            case.X, case.y = case.X[rows], case.y[rows]
            case.tolerance = exercise.tolerance if case.tolerance is None else case.tolerance
            model = exercise.model(**case.settings)
            model.fit(case.X, case.y)
            methods = [each for each in ("predict", "predict_proba") if hasattr(model, each)]
            expected = {method: getattr(model, method)(case.queries) for method in methods}
            solved.append((case, expected | {"classifies": hasattr(model, "classes_")}))
    if not solved:
        raise Mistake(folder / DEFINITION, 1, "its cases function yields no case.")
    return exercise, solved


def _arguments(settings: Mapping[str, Any], parameters: list[str]) -> dict[str, Any] | None:
    """Pass settings by name; a lone one may go to the first parameter, whatever that is called."""
    if set(settings) <= set(parameters) or parameters[:1] == ["**"]:
        return dict(settings)
    if len(settings) == 1 and parameters:
        return dict(zip(parameters, settings.values(), strict=False))
    return None


def _difference(
    case: Case, expected: Mapping[str, Any], answers: Mapping[str, Any], order: Any
) -> tuple[str, str] | None:
    """Return the quantity at fault and the evidence, if anything differs."""
    classes, rows = np.unique(case.y).tolist(), len(case.queries)
    tolerance, quantity = float(case.tolerance or 0), case.quantity
    if "predict_proba" in answers:
        if found := _probabilities(case, expected, answers["predict_proba"], classes, order):
            return found
        quantity = "the predicted class, though the probabilities are right"
    given = np.array(answers["predict"], dtype=object)
    if given.shape not in [(rows,), (rows, 1)]:
        return "the shape of predict's result", f"It is {given.shape}, for {rows} rows."
    for row, (answer, right) in enumerate(
        zip(given.flat, expected["predict"].tolist(), strict=True)
    ):
        if not expected["classifies"]:
            margin = tolerance * (np.std(case.y) or 1)
            agrees = isinstance(answer, int | float) and abs(answer - right) <= margin
        elif answer not in classes:
            return "the labels", f"predict gives {answer!r}, but the classes are {classes}."
        elif "predict_proba" in expected:  # a tie may go either way
            shares = expected["predict_proba"][row]
            agrees = shares[classes.index(answer)] >= shares.max() - 2 * tolerance
        else:
            agrees = answer == right
        if not agrees:
            return (
                quantity,
                f"{_at(case, row)}, predict gives {answer!r} and should give {right!r}.",
            )
    return None


def _probabilities(
    case: Case, expected: Mapping[str, Any], answer: Any, classes: list[Any], order: Any
) -> tuple[str, str] | None:
    right, tolerance = expected["predict_proba"], case.tolerance or 0
    try:
        given = np.array(answer, dtype=float)
    except (TypeError, ValueError):
        return "the type of predict_proba's result", "It must be an array of numbers."
    if len(classes) == 2 and given.shape in [(len(right),), (len(right), 1)]:
        given = np.column_stack([1 - given, given])  # the second class's alone
    if given.shape != right.shape:
        return "the shape of predict_proba's result", f"It is {given.shape}, not {right.shape}."
    if isinstance(order, list) and len(order) == len(classes) and all(c in order for c in classes):
        given = given[:, [order.index(each) for each in classes]]
    if not np.isfinite(given).all():
        row = int(np.argmin(np.isfinite(given).all(axis=1)))
        advice = "Look for 0/0: a long product underflows, where a sum of logarithms does not."
        return "finite probabilities", f"{_at(case, row)}, they are {_row(given[row])}. {advice}"
    if (excess := np.abs(given.sum(axis=1) - 1)).max() > max(tolerance, 1e-6):
        row = int(excess.argmax())
        return (
            "the normalisation",
            f"{_at(case, row)}, the probabilities sum to {given[row].sum():g}.",
        )
    errors = np.abs(given - right)
    if errors.max() <= tolerance:
        return None
    row, column = map(int, np.unravel_index(errors.argmax(), errors.shape))
    digits = max(4, 2 - int(np.log10(errors.max())))
    yours, ours = (f"{each[row, column]:.{digits}f}" for each in (given, right))
    return (
        case.quantity,
        f"{_at(case, row)}, P({classes[column]!r}) is {yours} and should be {ours}.",
    )


def _at(case: Case, row: int) -> str:
    return f"At x = {_row(case.queries[row])}"


def _row(values: Any) -> str:
    shown = [
        f"{each:.5g}" if isinstance(each, float) else repr(each)[:40]
        for each in np.ravel(values).tolist()
    ]
    return f"({', '.join(shown[:8])}{', …' * (len(shown) > 8)})"
