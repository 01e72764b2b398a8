"""Running an exercise's cases on one answer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from chalklab.authored import Mistake, importing_from, short_path
from chalklab.book.grading import Datasets
from chalklab.book.grading.answer import Failure, StudentAnswer
from chalklab.book.grading.answer_key import TEXTBOOK, AnswerKey, answer_key
from chalklab.book.grading.mark import CaseOutcome, Mark
from chalklab.book.grading.reference import CallReference, Reference, WrongAnswer
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name


class AnswerLike(Protocol):
    """A `StudentAnswer`, in this process or in another."""

    def ask(self, step: str, *arguments: Any) -> Any: ...


class Stopped(Failure):
    """The student's process is gone, so no later case can run."""


def unmarked(key: AnswerKey, problem: str = "") -> Mark:
    """Return a mark with no case run."""
    outcomes = [
        CaseOutcome(f"{each.case.quantity}, on {_data(each)}", "not run") for each in key.references
    ]
    return Mark(key.exercise, outcomes=outcomes, problem=problem)


def grade(key: AnswerKey, answer: AnswerLike, name: str) -> Mark:
    """Run every case. The mark diagnoses the first that fails."""
    mark = unmarked(key)
    mark.answer = f"{name}()" if key.is_function else name
    try:
        parameters, attributes = answer.ask("describe")
        predictors = [] if key.is_function else _predictors(key, attributes)
        for place, reference in enumerate(key.references):
            outcome = mark.outcomes[place]
            if not key.is_function and not _can_run(reference, parameters):
                settings = " or ".join(reference.case.settings)
                mark.notes[:] = [f"Some cases were not run, as the class takes no {settings}."]
                continue
            mark.outcomes[place] = outcome._replace(status="failed")
            try:
                if key.is_function:
                    _check_function(answer, reference, parameters)
                else:
                    _check_class(answer, reference, parameters, predictors)
                mark.outcomes[place] = outcome._replace(status="passed")
            except (Failure, WrongAnswer) as error:
                mark.problem = mark.problem or _diagnosis(error, reference)
                if isinstance(error, Stopped):
                    return mark
        if not mark.points and not mark.problem:
            mark.problem = mark.notes.pop()
        mark.flag = answer.ask("borrowed")
    except Failure as failure:
        mark.problem = mark.problem or str(failure)
    if key.unseen and mark.status == "passed" and grade(key.unseen, answer, name).problem:
        mark.flag = "It passes the cases that students were given, and fails on new data."
    return mark


def check_textbook(folder: Path, datasets: Datasets, seed: int) -> int:
    """Grade the last class, or function, in textbook.py, and return the number of cases passed."""
    key = answer_key(folder, datasets, seed)
    with importing_from(folder) as load:
        module = load(Path(TEXTBOOK).stem)
    own = [
        value
        for value in vars(module).values()
        if callable(value) and getattr(value, "__module__", None) == module.__name__
        if isinstance(value, type) != key.is_function
    ]
    if not own:
        kind = "function" if key.is_function else "class"
        raise Mistake(folder / TEXTBOOK, 1, f"the file defines no {kind}.")
    mark = grade(key, StudentAnswer(own[-1]), TEXTBOOK)
    if problem := " ".join(mark.problem.split()):
        raise ChalklabError(f"{short_path(folder / TEXTBOOK)} differs from the library. {problem}")
    return mark.points


def _predictors(key: AnswerKey, attributes: list[str]) -> list[str]:
    predictors = ["predict"]
    if key.references[0].probabilities is not None and (
        key.needs_probabilities or "predict_proba" in attributes
    ):
        predictors.append("predict_proba")
    for method in ["fit", *predictors]:
        if method not in attributes:
            raise Failure(f"The class has no method {method}.")
    return predictors


def _can_run(reference: Reference, parameters: list[str]) -> bool:
    """A class without a setting is checked at the model's default alone."""
    takes_settings = _arguments(reference.case.settings, parameters) is not None
    return takes_settings or reference.has_default_settings


def _check_class(
    answer: AnswerLike, reference: Reference, parameters: list[str], predictors: list[str]
) -> None:
    case = reference.case
    answer.ask("construct", _arguments(case.settings, parameters) or {})
    classes = answer.ask("fit", case.X, case.y)
    reference.check({each: answer.ask(each, case.queries) for each in predictors}, classes)


def _check_function(answer: AnswerLike, reference: CallReference, parameters: list[str]) -> None:
    """Pass the arguments in order, unless the function has the same names in another order."""
    values, theirs = reference.case.arguments, {canonical_name(name): name for name in parameters}
    names = [theirs.get(canonical_name(name)) for name in reference.parameters]
    renamed = [name for name in parameters[: len(values)] if name not in reference.parameters]
    if len(renamed) == 1:  # the others place it, as in (X, y, w)
        names = [name or renamed[0] for name in names]
    if all(names) and len(set(names)) == len(values) and names != parameters[: len(names)]:
        reference.check(answer.ask("call", [], dict(zip(names, values, strict=True))))
    else:
        reference.check(answer.ask("call", values, {}))


def _arguments(settings: Mapping[str, Any], parameters: list[str]) -> dict[str, Any] | None:
    """Pass settings by name; a lone one may go to the first parameter, whatever that is called."""
    if set(settings) <= set(parameters) or parameters[:1] == ["**"]:
        return dict(settings)
    if len(settings) == 1 and parameters:
        return dict(zip(parameters, settings.values(), strict=False))
    return None


def _data(reference: Reference | CallReference) -> str:
    settings = reference.case.settings if isinstance(reference, Reference) else {}
    return reference.case.data + "".join(f", with {key}={each}" for key, each in settings.items())


def _diagnosis(error: Failure | WrongAnswer, reference: Reference | CallReference) -> str:
    if isinstance(error, Failure):
        return f"{error}\n  That was on {_data(reference)}."
    (quantity, detail), case = error.args, reference.case
    hint = f"\n  {case.hint}" if case.hint and quantity == case.quantity else ""
    return f"First difference: {quantity}.\n  On {_data(reference)}:\n  {detail}{hint}"
