"""The forms in which a model can be given a problem's table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from chalklab.data.wording import listed
from chalklab.errors import ChalklabError
from chalklab.evaluation import limits
from chalklab.evaluation.problem import Problem
from chalklab.features.encoder import MAX_CATEGORIES, MAX_WORDS, OneColumn, TableEncoder
from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT
from chalklab.features.selection import TableColumns, TypedColumns
from chalklab.features.text_scores import ScoredColumns

INPUTS = ("dense", "sparse", "measurements", "words", "text", "table", "typed", "native")
TREE_CATEGORIES = 255


@dataclass(frozen=True, eq=False)
class Encoding:
    """Models that share one of these share the work of encoding each fold."""

    encoder: Any  # not fitted
    max_rows: int | None = None  # to train on
    note: str = ""  # what a user should know of it
    width: int = 1  # roughly, the numbers in an encoded row


def input_of(estimator: Any) -> str | None:
    """Return "text" or "table" if the estimator's first step says that it reads those."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    if not hasattr(estimator, "__sklearn_tags__"):  # "passthrough"
        return None
    takes = get_tags(estimator).input_tags
    if takes.string and not takes.two_d_array:
        return "text"
    picks_columns = hasattr(estimator, "transformers")  # a ColumnTransformer
    return "table" if picks_columns or (takes.string and takes.categorical) else None


class Inputs:
    """A problem's encodings, under the names in `INPUTS`. None means that it has no such input."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.roles = problem, problem.roles
        self.texts = {name: role for name, role in self.roles.items() if role == TEXT}
        self.only_text = len(self.texts) == len(self.roles)

    @cached_property
    def dense(self) -> Encoding:
        """Numbers for every column, with only the commonest words and categories."""
        return self._matrix(self.width, self.roles)

    @cached_property
    def sparse(self) -> Encoding:
        """The same with every word and category, and sparse if they are many."""
        crowded = [
            f"{name!r} ({count:,})"
            for name, role in self.roles.items()
            if role == CATEGORY and (count := self.problem.table[name].nunique()) > MAX_CATEGORIES
        ]
        if not self.texts and not crowded:
            return self.dense
        note = ""
        if crowded:
            note = (
                f"Only the linear models tell apart more than the {MAX_CATEGORIES} commonest "
                f"values of {listed(crowded)}."
            )
        width = 2 * len(self.roles)
        return self._matrix(width, self.roles, note, max_words=None, max_categories=None)

    @cached_property
    def measurements(self) -> Encoding:
        """The numbers and dates alone, if there are any.

        A 0/1 column is often constant within a class, and its narrow bell curve outvotes the rest.
        """
        table = self.problem.table
        sample = table.iloc[self.problem.sample(self.problem.training, limits.VALIDATED_ROWS)]
        roles = {
            name: role
            for name, role in self.roles.items()
            if role in (NUMBER, DATE) and sample[name].nunique() > 2
        }
        if not roles or (roles == self.roles and not table.isna().any(axis=None)):
            return self.dense
        note = ""
        if others := [repr(name) for name in self.roles if name not in roles]:
            note = f"Models that need numeric input, such as naive Bayes, ignore {listed(others)}."
        return self._matrix(self.width, roles, note, mark_missing=False)

    @cached_property
    def words(self) -> Encoding | None:
        """The TF-IDF weights of the free text alone."""
        if self.only_text:
            return self.sparse
        return self._matrix(1, self.texts, max_words=None) if self.texts else None

    @cached_property
    def text(self) -> Encoding | None:
        """One column of free text, as it is written: the longest."""
        if not self.texts:
            return None
        sample = self.problem.table.iloc[: min(self.problem.training_rows, limits.VALIDATED_ROWS)]
        longest = max(self.texts, key=lambda name: sample[name].astype("string").str.len().sum())
        return Encoding(OneColumn(longest))

    @cached_property
    def table(self) -> Encoding:
        """The DataFrame itself, with its gaps."""
        return Encoding(TableColumns(), width=len(self.roles))

    @cached_property
    def typed(self) -> Encoding | None:
        """A DataFrame whose dtypes are the columns' roles, with its gaps and without free text."""
        if self.only_text:
            return None
        roles = {name: role for name, role in self.roles.items() if role != TEXT}
        texts = listed([repr(name) for name in self.texts]) if self.texts else ""
        note = f"The additive model ignores the free text of {texts}." if texts else ""
        return self._typed(TypedColumns(roles), note)

    @cached_property
    def native(self) -> Encoding:
        """The table as trees take it: numbers, categories of up to 255 values, and text scores."""
        options: dict[str, Any] = {"max_categories": TREE_CATEGORIES, "dates_as_numbers": True}
        if not self.texts:
            return self._typed(TypedColumns(self.roles, **options))
        classifies = self.problem.task.classifies
        return self._typed(ScoredColumns(self.roles, classifies=classifies, **options))

    @cached_property
    def width(self) -> int:
        """The number of features in the dense matrix."""
        words = len(self.texts) * MAX_WORDS
        if not (roles := {name: role for name, role in self.roles.items() if role != TEXT}):
            return words
        most = min(limits.TUNING_ROWS, limits.MATRIX_CELLS // (MAX_CATEGORIES * len(roles)) + 200)
        sample = self.problem.table.iloc[self.problem.sample(self.problem.training, most)]
        if (width := len(TableEncoder(roles).fit(sample).features())) > limits.MAX_FEATURES:
            raise ChalklabError(
                f"The columns make {width:,} features, and the limit is {limits.MAX_FEATURES:,}. "
                "Leave some out with --drop."
            )
        return max(width, 1) + words

    def width_of(self, form: str | None) -> int:
        """Return the number of features that a model of this input has to fit."""
        if form == "native":
            return len(self.roles)
        return self.width - (len(self.texts) * MAX_WORDS if form == "typed" else 0)

    def _typed(self, encoder: TypedColumns, note: str = "") -> Encoding:
        width = len(encoder.roles)
        return Encoding(encoder, limits.MATRIX_CELLS // width, note, width)

    def _matrix(
        self, width: int, roles: dict[str, str], note: str = "", **options: Any
    ) -> Encoding:
        width = max(width, self.problem.task.outputs)
        return Encoding(TableEncoder(roles, **options), limits.MATRIX_CELLS // width, note, width)
