"""The library's answers to one case, and the first way in which a student's differ."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chalklab.book.grading import Case, Exercise
from chalklab.data.wording import first_few


class Difference(Exception):
    """Its arguments are the quantity that is wrong, and a sentence of evidence."""


class Reference:
    def __init__(self, exercise: Exercise, case: Case) -> None:
        model = exercise.model(**case.settings)
        model.fit(case.X, case.y)
        self.case = case
        self.tolerance = exercise.tolerance if case.tolerance is None else case.tolerance
        self.classifies = hasattr(model, "classes_")
        self.classes = np.unique(case.y).tolist()
        self.predictions = model.predict(case.queries).tolist()
        self.probabilities: Any = (
            model.predict_proba(case.queries) if hasattr(model, "predict_proba") else None
        )

    def check(self, answers: Mapping[str, Any], order: Any) -> None:
        """Raise `Difference` for a wrong answer. `order` is the student's `classes_`, if any."""
        quantity = self.case.quantity
        if "predict_proba" in answers:
            self._check_probabilities(self._as_matrix(answers["predict_proba"], order))
            quantity = "the predicted class, though the probabilities are right"
        given, rows = np.array(answers["predict"], dtype=object), len(self.predictions)
        if given.shape not in [(rows,), (rows, 1)]:
            detail = f"It is {given.shape}, for {rows} rows."
            raise Difference("the shape of predict's result", detail)
        for row, (answer, right) in enumerate(zip(given.flat, self.predictions, strict=True)):
            if self.classifies and answer not in self.classes:
                detail = f"predict gives {answer!r}, but the classes are {self.classes}."
                raise Difference("the labels", detail)
            if not self._accepts(answer, row):
                detail = f"{self._at(row)}, predict gives {answer!r} and should give {right!r}."
                raise Difference(quantity, detail)

    def _accepts(self, answer: Any, row: int) -> bool:
        if not self.classifies:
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
        except (TypeError, ValueError):
            detail = "It must be an array of numbers."
            raise Difference("the type of predict_proba's result", detail) from None
        if columns == 2 and given.shape in [(rows,), (rows, 1)]:
            given = np.column_stack([1 - given, given])  # the second class's alone
        if given.shape != shape:
            detail = f"It is {given.shape}, not {shape}."
            raise Difference("the shape of predict_proba's result", detail)
        is_complete = isinstance(order, list) and all(each in order for each in self.classes)
        if is_complete and len(order) == columns:
            return given[:, [order.index(each) for each in self.classes]]
        return given

    def _check_probabilities(self, given: Any) -> None:
        if not (finite := np.isfinite(given).all(axis=1)).all():
            row = finite.argmin()
            raise Difference(
                "finite probabilities",
                f"{self._at(row)}, they are {_vector(given[row])}. Look for 0/0: a long product "
                "underflows, where a sum of logarithms does not.",
            )
        if (excess := np.abs(given.sum(axis=1) - 1)).max() > max(self.tolerance, 1e-6):
            row = excess.argmax()
            detail = f"{self._at(row)}, the probabilities sum to {given[row].sum():g}."
            raise Difference("the normalisation", detail)
        if (errors := np.abs(given - self.probabilities)).max() > self.tolerance:
            row, column = np.unravel_index(errors.argmax(), errors.shape)
            digits = max(4, 2 - int(np.log10(errors.max())))
            yours, ours = (f"{p[row, column]:.{digits}f}" for p in (given, self.probabilities))
            detail = f"P({self.classes[column]!r}) is {yours} and should be {ours}."
            raise Difference(self.case.quantity, f"{self._at(row)}, {detail}")

    def _at(self, row: int) -> str:
        return f"At x = {_vector(self.case.queries[row])}"


def _vector(values: Any) -> str:
    items = np.ravel(values).tolist()
    shown = [f"{each:.5g}" if isinstance(each, float) else repr(each)[:40] for each in items]
    return f"({first_few(shown, 8)})"
