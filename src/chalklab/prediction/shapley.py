"""Each column's contribution to a row's answer: Shapley values against a typical row.

Turn the typical row into this one, a column at a time. A column's contribution is the change that
its turn makes, averaged over the orders, so the contributions add up to the whole change. If the
model is a sum of one term for each column, every order gives the same values: they are those terms.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from chalklab.arrays import Floats, Indices
from chalklab.errors import SettingError
from chalklab.features.selection import take_cells
from chalklab.models.balancing import unwrapped
from chalklab.prediction.target import About, bounded, exposed

EXACT_COLUMNS = 12  # up to here every order counts; more get a seeded sample of orders
SAMPLED_ROWS = 2**EXACT_COLUMNS
TYPICAL = "a typical row"
_BLOCK_CELLS, _MIN_ROWS, _MAX_ROWS = 2**22, 512, 50_000  # encoded at a time


@dataclass(frozen=True)
class Attribution:
    """On each scale, `typical` + the sum of `contributions` = `answer`."""

    typical: pd.Series  # by scale: the target, or a class's probability and its log-odds
    contributions: pd.DataFrame  # (columns, scales), the largest first
    clipping: pd.DataFrame  # a row for what the target's bounds add, if they do
    answer: pd.Series
    is_estimate: bool  # from a sample of orders that did not all agree

    def terms(self) -> pd.DataFrame:
        return pd.concat([self.typical.to_frame(TYPICAL).T, self.contributions, self.clipping])


@dataclass(frozen=True)
class Explainer:
    """Takes apart the answers of `steps` for rows that have been read.

    With two classes it always speaks of `positive`, and with more of each row's predicted class.
    """

    steps: Pipeline
    about: About
    typical_row: pd.DataFrame
    positive: Any = None

    def of_row(self, row: pd.DataFrame) -> Attribution:
        typical: dict[str, float] = {}
        contributions, is_estimate = {}, False
        for scale in self._scales():
            [(name, start, values, is_sampled)] = self._explained(row, scale)
            if np.isfinite([start, *values]).all():  # a probability of 0 has no log-odds
                is_estimate |= is_sampled and not typical
                typical[name], contributions[name] = start, values
        table = pd.DataFrame(contributions, row.columns)
        table = table.iloc[np.argsort(-table.iloc[:, 0].abs().to_numpy(), kind="stable")]
        clipping = pd.DataFrame(self._clipping(row), table.columns[:1]).reindex(table.columns).T
        answer = pd.Series(typical) + table.sum() + clipping.sum()
        return Attribution(pd.Series(typical), table, clipping, answer, is_estimate)

    def of_table(self, rows: pd.DataFrame, scale: str | None) -> pd.DataFrame:
        """Return a row of terms for each row. The name of the columns says what they add up to."""
        scales = self._scales()
        if (scale := scale or scales[0]) not in scales:
            raise SettingError("scale", f"must be {' or '.join(map(repr, scales))}, not {scale!r}")
        names, starts, values, _ = zip(*self._explained(rows, scale), strict=True)
        table = pd.DataFrame(np.c_[starts, values], rows.index, [TYPICAL, *rows.columns])
        title = names[0] if len(set(names)) == 1 else f"{scale} of each row's predicted class"
        return table.assign(**self._clipping(rows)).rename_axis(columns=title)

    @property
    def _classifier(self) -> Any:
        return unwrapped(self.steps[-1])

    def _scales(self) -> list[str]:
        if not is_classifier(self.steps):
            return [str(self.about.get("target", "prediction"))]
        model = self._classifier
        methods = {"predict_log_proba": "log-odds", "decision_function": "score"}
        scales = ["probability"] if hasattr(model, "predict_proba") else []
        scales += [scale for method, scale in methods.items() if hasattr(model, method)][:1]
        return scales if scales and len(getattr(model, "classes_", [])) > 1 else ["answer"]

    def _outputs(self, rows: pd.DataFrame, scale: str) -> NDArray[Any]:
        """Return the numbers of this scale, with a column for each class; or else the classes."""
        if not is_classifier(self.steps):
            return exposed(self.about, np.ravel(self.steps.predict(rows)).astype(float), rows)
        if scale == "answer":
            return self.steps.predict(rows)
        X = self.steps[:-1].transform(rows) if len(self.steps) > 1 else rows
        if scale == "probability":
            return self._classifier.predict_proba(X)
        if scale == "log-odds":
            with warnings.catch_warnings(action="ignore"):
                return self._classifier.predict_log_proba(X)
        scores = self._classifier.decision_function(X)
        return scores if scores.ndim == 2 else np.c_[np.zeros_like(scores), scores]

    def _explained(
        self, rows: pd.DataFrame, scale: str
    ) -> Iterator[tuple[str, float, Floats, bool]]:
        """Yield each row's scale by name, the typical answer, the contributions and if sampled."""
        width = max(getattr(self.steps[-1], "n_features_in_", 1), rows.shape[1])
        size = min(max(_BLOCK_CELLS // width, _MIN_ROWS), _MAX_ROWS)
        mixed = _mixed_outputs(self.typical_row, rows, lambda X: self._outputs(X, scale), size)
        for (differs, outputs), label in zip(mixed, self.steps.predict(rows), strict=True):
            values = np.zeros(len(differs))
            with np.errstate(invalid="ignore"):
                name, found = self._for_class(outputs, scale, label)
                values[differs], is_sampled = shapley_values(found, int(differs.sum()))
            yield name, found[0], values, is_sampled

    def _for_class(self, outputs: NDArray[Any], scale: str, label: Any) -> tuple[str, Floats]:
        if not is_classifier(self.steps):
            return scale, outputs
        label = label if self.positive is None else self.positive
        if scale == "answer":
            return f"is {label}", (outputs == label).astype(float)
        classes = list(self._classifier.classes_)
        chosen = classes.index(label)
        if scale == "probability":
            return f"probability of {label}", outputs[:, chosen]
        rival = max((at for at in range(len(classes)) if at != chosen), key=outputs[-1].__getitem__)
        return f"{scale} against {classes[rival]}", outputs[:, chosen] - outputs[:, rival]

    def _clipping(self, rows: pd.DataFrame) -> dict[str, Floats]:
        """Name and return what the target's bounds add to each row, if they change any."""
        floor, ceiling = self.about.get("floor"), self.about.get("ceiling")
        if floor is None and ceiling is None:
            return {}
        predicted = np.ravel(self.steps.predict(rows))
        change = exposed(self.about, bounded(self.about, predicted) - predicted, rows)
        name = "never negative in training" if ceiling is None else "kept within its bounds"
        return {name: change} if change.any() else {}


def _mixed_outputs(
    typical: pd.DataFrame, rows: pd.DataFrame, outputs: Callable[[pd.DataFrame], Any], size: int
) -> Iterator[tuple[NDArray[np.bool_], Any]]:
    """Yield for each row where it differs from the typical one, and its coalitions' outputs."""
    both = pd.concat([typical, rows], ignore_index=True)
    codes = np.column_stack([pd.factorize(column)[0] for _, column in both.items()])
    differs, batch = codes != codes[0], {}
    for place in range(1, len(both)):
        is_own = coalitions(int(differs[place].sum()))
        batch[place] = np.full((len(is_own), both.shape[1]), place, np.int32)
        batch[place][:, differs[place]] *= is_own  # each cell's row in `both`
        if sum(map(len, batch.values())) < size and len(batch) < 256 and place < len(rows):
            continue
        sources = np.vstack(list(batch.values()))
        blocks = np.split(sources, range(size, len(sources), size))
        found = np.concatenate([outputs(take_cells(both, block)) for block in blocks])
        ends = np.cumsum([len(each) for each in batch.values()])
        yield from zip(differs[list(batch)], np.split(found, ends[:-1]), strict=True)
        batch = {}


def coalitions(count: int) -> NDArray[np.bool_]:
    """Return which of `count` columns have had their turn, in each row that must be predicted.

    The first row has none, and the last has all.
    """
    if count <= EXACT_COLUMNS:
        return (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
    return (np.arange(count + 1)[:, None] > _turns(count)[:, None]).reshape(-1, count)


def shapley_values(answers: Floats, count: int) -> tuple[Floats, bool]:
    """From the answers for `coalitions`, return the values and whether they are an estimate.

    >>> is_on = coalitions(2)
    >>> shapley_values(5.0 * is_on[:, 0] + 2 * is_on.all(axis=1), 2)
    (array([6., 1.]), False)
    """
    if count > EXACT_COLUMNS:
        changes = np.diff(answers.reshape(-1, count + 1))
        by_order = np.take_along_axis(changes, _turns(count), axis=1)
        values = by_order.mean(axis=0)
        return values, bool(np.ptp(by_order, axis=0).max() > 1e-9 * np.abs(values).max())
    is_on, values = coalitions(count), np.zeros(count)
    chances = 1 / (count * special.comb(count - 1, np.arange(count)))  # that just so many lead
    sizes = is_on.sum(axis=1)
    for column in range(count):
        off = np.flatnonzero(~is_on[:, column])
        values[column] = chances[sizes[off]] @ (answers[off + 2**column] - answers[off])
    return values, False


def _turns(count: int) -> Indices:
    """Return sampled orders, each followed by its reverse, which makes them exact for pairs."""
    unshuffled = np.tile(np.arange(count), (max(1, SAMPLED_ROWS // count // 2), 1))
    orders = np.random.default_rng(0).permuted(unshuffled, axis=1)
    return np.hstack([orders, count - 1 - orders]).reshape(-1, count)
