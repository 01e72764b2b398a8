"""The right results for one case, and the first way in which a student's differ."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklab.book.grading import Call, Case, Exercise, FunctionExercise
from chalklab.data.wording import first_few


class WrongAnswer(Exception):
    """Its arguments are the quantity that is wrong, and a sentence of evidence."""


@dataclass
class CallReference:
    """What the exercise's function returns for one call."""

    case: Call
    tolerance: float
    parameters: list[str]  # the names of the arguments
    result: Any

    @classmethod
    def of(cls, exercise: FunctionExercise, case: Call) -> "CallReference":
        tolerance = exercise.tolerance if case.tolerance is None else case.tolerance
        result = np.asarray(exercise.function(*deepcopy(case.arguments)))
        names = list(inspect.signature(exercise.function).parameters)
        return cls(case, tolerance, names[: len(case.arguments)], result)

    def check(self, answer: Any) -> None:
        """Raise `WrongAnswer` for a wrong result. A row or a column will do for a vector."""
        right = self.result
        is_numeric = right.dtype.kind in "biuf"
        try:
            given = np.array(answer, dtype=float if is_numeric else object)
        except (TypeError, ValueError, OverflowError):
            detail = f"It must be a number or an array of numbers, not {repr(answer)[:60]}."
            raise WrongAnswer("the type of the result", detail) from None
        if given.squeeze().shape != right.squeeze().shape:
            wanted = f"have the shape {right.shape}" if right.ndim else "be one number"
            detail = f"It has the shape {given.shape}, and should {wanted}."
            raise WrongAnswer("the shape of the result", detail)
        given = given.reshape(right.shape)
        if is_numeric:
            scale = np.abs(right[np.isfinite(right)].astype(float)).max(initial=0)
            # Where the result is 0, rounding leaves something near it.
            margin = self.tolerance * (scale if scale > 1e-12 else 1)
            agrees = np.isclose(given, right, rtol=0, atol=margin, equal_nan=True)
        else:
            agrees = np.asarray(given == right)
        if not agrees.all():
            place = np.unravel_index(agrees.argmin(), right.shape)
            entry = f"Entry [{', '.join(map(str, place))}]" if place else "The result"
            yours, ours = _distinguished(given.item(*place), right.item(*place))
            raise WrongAnswer(self.case.quantity, f"{entry} is {yours} and should be {ours}.")


@dataclass
class Reference:
    """What the exercise's model predicts in one case."""

    case: Case
    tolerance: float
    has_default_settings: bool
    classes: list[Any]  # none for a regressor
    predictions: list[Any]
    probabilities: Any

    @classmethod
    def of(cls, exercise: Exercise, case: Case) -> "Reference":
        model = exercise.model(**case.settings)
        model.fit(case.X, case.y)
        defaults = inspect.signature(exercise.model).parameters
        return cls(
            case,
            exercise.tolerance if case.tolerance is None else case.tolerance,
            all(key in defaults and defaults[key].default == v for key, v in case.settings.items()),
            np.unique(case.y).tolist() if hasattr(model, "classes_") else [],
            model.predict(case.queries).tolist(),
            model.predict_proba(case.queries) if hasattr(model, "predict_proba") else None,
        )

    def check(self, answers: Mapping[str, Any], order: Any) -> None:
        """Raise `WrongAnswer` for a wrong answer. `order` is the student's `classes_`, if any."""
        quantity = self.case.quantity
        if "predict_proba" in answers:
            self._check_probabilities(self._as_matrix(answers["predict_proba"], order))
            quantity = "the predicted class, though the probabilities are right"
        given, rows = np.array(answers["predict"], dtype=object), len(self.predictions)
        if given.shape not in [(rows,), (rows, 1)]:
            detail = f"It is {given.shape}, for {rows} rows."
            raise WrongAnswer("the shape of predict's result", detail)
        for row, (answer, right) in enumerate(zip(given.flat, self.predictions, strict=True)):
            if self.classes and answer not in self.classes:
                detail = f"predict gives {answer!r}, but the classes are {self.classes}."
                raise WrongAnswer("the labels", detail)
            if not self._accepts(answer, row):
                detail = f"{self._at(row)}, predict gives {answer!r} and should give {right!r}."
                raise WrongAnswer(quantity, detail)

    def _accepts(self, answer: Any, row: int) -> bool:
        if not self.classes:
            margin = self.tolerance * (np.std(self.case.y) or 1)
            return isinstance(answer, int | float) and abs(answer - self.predictions[row]) <= margin
        if self.probabilities is None:
            return answer == self.predictions[row]
        probabilities = self.probabilities[row]  # a tie may go to any tied class
        return probabilities[self.classes.index(answer)] >= probabilities.max() - 2 * self.tolerance

    def _as_matrix(self, answer: Any, order: Any) -> Any:
        """Return a student's probabilities with a column for each class, in sorted order."""
        rows, columns = shape = self.probabilities.shape
        try:
            given = np.array(answer, dtype=float)
        except (TypeError, ValueError, OverflowError):
            detail = "It must be an array of numbers."
            raise WrongAnswer("the type of predict_proba's result", detail) from None
        if columns == 2 and given.shape in [(rows,), (rows, 1)]:
            given = np.column_stack([1 - given, given])  # the second class's alone
        if given.shape != shape:
            detail = f"It is {given.shape}, not {shape}."
            raise WrongAnswer("the shape of predict_proba's result", detail)
        is_complete = isinstance(order, list) and all(each in order for each in self.classes)
        if is_complete and len(order) == columns:
            return given[:, [order.index(each) for each in self.classes]]
        return given

    def _check_probabilities(self, given: Any) -> None:
        if not (finite := np.isfinite(given).all(axis=1)).all():
            row = finite.argmin()
            raise WrongAnswer(
                "finite probabilities",
                f"{self._at(row)}, they are {_vector(given[row])}. Look for 0/0: a long product "
                "underflows, where a sum of logarithms does not.",
            )
        if (excess := np.abs(given.sum(axis=1) - 1)).max() > max(self.tolerance, 1e-6):
            row = excess.argmax()
            detail = f"{self._at(row)}, the probabilities sum to {given[row].sum():g}."
            raise WrongAnswer("the normalisation", detail)
        if (errors := np.abs(given - self.probabilities)).max() > self.tolerance:
            row, column = np.unravel_index(errors.argmax(), errors.shape)
            digits = max(4, 2 - int(np.log10(errors.max())))
            yours, ours = (f"{p[row, column]:.{digits}f}" for p in (given, self.probabilities))
            detail = f"P({self.classes[column]!r}) is {yours} and should be {ours}."
            raise WrongAnswer(self.case.quantity, f"{self._at(row)}, {detail}")

    def _at(self, row: int) -> str:
        return f"At x = {_vector(self.case.queries[row])}"


def _distinguished(*values: Any) -> list[str]:
    """Write two values with the fewest digits, from five on, that tell them apart."""
    for digits in range(5, 18):
        texts = [f"{v:.{digits}g}" if isinstance(v, float) else repr(v)[:40] for v in values]
        if texts[0] != texts[1]:
            break
    return texts


def _vector(values: Any) -> str:
    items = np.ravel(values).tolist()
    shown = [f"{each:.5g}" if isinstance(each, float) else repr(each)[:40] for each in items]
    return f"({first_few(shown, 8)})"
