"""Each column's contribution to a row's answer: Shapley values against a typical row.

Turn the typical row into this one, a column at a time. A column's contribution is the change that
its turn makes, averaged over the orders, so the contributions add up to the whole change. If the
model is a sum of one term for each column, every order gives the same values: they are those terms.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special
from sklearn.base import is_classifier

from chalklab.arrays import Floats
from chalklab.models.balancing import BalancedClassifier
from chalklab.prediction.table_pipeline import TablePipeline

EXACT_COLUMNS = 12  # up to here every order counts; more get a seeded sample of orders
SAMPLED_ROWS = 2**EXACT_COLUMNS
_BLOCK_ROWS = 512

Switches = NDArray[np.bool_]  # (mixed rows, columns): true where a cell is the explained row's


@dataclass(frozen=True)
class Attribution:
    """On each scale, `typical` + the sum of `contributions` = `answer`."""

    row: pd.DataFrame
    typical_row: pd.DataFrame
    typical: pd.Series  # by scale: the target, or a class's probability and its log-odds
    contributions: pd.DataFrame  # (columns, scales), the largest first
    answer: pd.Series
    is_estimate: bool  # from a sample of orders that did not all agree


def attribution_of(model: TablePipeline, row: pd.DataFrame) -> Attribution:
    """Take apart the answer for one row, as `model.read` gives it, before any floor applies."""
    cells = {name: [model.profile.get(name, {}).get("typical")] for name in model.columns}
    typical = model.read(pd.DataFrame(cells, dtype=object))
    both = pd.concat([typical, row], ignore_index=True)
    differing = [name for name in both if both[name].nunique(dropna=False) > 1]
    scales = _scales(model, row)

    def answers(switches: Switches) -> Floats:
        found = []
        for block in np.split(switches, range(_BLOCK_ROWS, len(switches), _BLOCK_ROWS)):
            picks = dict(zip(differing, block.T.astype(int), strict=True))
            same = np.ones(len(block), int)
            mixed = {name: both[name].array.take(picks.get(name, same)) for name in both}
            found.append(scales(pd.DataFrame(mixed)).to_numpy(float))
        return np.vstack(found)

    ends = scales(both)
    with np.errstate(invalid="ignore"):  # a probability of 0 has no log-odds
        values, is_estimate = shapley_values(answers, len(differing))
    contributions = pd.DataFrame(values, differing, ends.columns).reindex(
        both.columns, fill_value=0.0
    )
    kept = ends.columns[np.isfinite(values).all(axis=0) & np.isfinite(ends).all()]
    contributions = contributions.iloc[
        np.argsort(-contributions.iloc[:, 0].abs().to_numpy(), kind="stable")
    ]
    return Attribution(
        row, typical, ends[kept].iloc[0], contributions[kept], ends[kept].iloc[1], is_estimate
    )


def shapley_values(answers: Callable[[Switches], Floats], count: int) -> tuple[Floats, bool]:
    """Return the contributions, (count, scales), and whether they are an estimate.

    >>> shapley_values(lambda on: (5 * on[:, [0]] + 2 * on.all(axis=1)[:, None]) * 1.0, 2)
    (array([[6.],
           [1.]]), False)
    """
    if count <= EXACT_COLUMNS:
        switches = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
        found, sizes = answers(switches), switches.sum(axis=1)
        contributions = np.zeros((count, found.shape[1]))
        for column in range(count):
            off = np.flatnonzero(~switches[:, column])
            chance = 1 / (count * special.comb(count - 1, sizes[off]))  # that just these come first
            contributions[column] = chance @ (found[off + 2**column] - found[off])
        return contributions, False
    random, by_order = np.random.default_rng(0), []
    for _ in range(max(1, SAMPLED_ROWS // count // 2)):
        order = random.permutation(count)
        for turns in (order, count - 1 - order):  # with its reverse, which is exact for pairs
            by_order.append(np.diff(answers(np.arange(count + 1)[:, None] > turns), axis=0)[turns])
    contributions = np.mean(by_order, axis=0)
    return contributions, bool(
        np.ptp(by_order, axis=0)[:, 0].max() > 1e-9 * np.abs(contributions[:, 0]).max()
    )


def _scales(model: TablePipeline, row: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Return a function from rows to the numbers that are explained, each under its name."""
    steps, final = model.plain(), model[-1]
    if not is_classifier(model):
        name = str(model.about.get("target", "prediction"))
        return lambda rows: pd.DataFrame({name: np.ravel(steps.predict(rows)).astype(float)})
    inner = final.model_ if isinstance(final, BalancedClassifier) else final
    encode = steps[:-1].transform if len(steps) > 1 else lambda rows: rows
    label, classes = steps.predict(row)[0], list(getattr(inner, "classes_", []))
    if label not in classes or len(classes) < 2:
        return lambda rows: pd.DataFrame({f"is {label}": steps.predict(rows) == label}, dtype=float)
    chosen = classes.index(label)
    kind, scores = _class_scores(inner, encode(row))
    rival = int(np.argmax(np.where(np.arange(len(classes)) == chosen, -np.inf, scores[0])))

    def scales(rows: pd.DataFrame) -> pd.DataFrame:
        X, found = encode(rows), {}
        if hasattr(inner, "predict_proba"):
            found[f"probability of {label}"] = inner.predict_proba(X)[:, chosen]
        if kind:
            scores = _class_scores(inner, X)[1]
            with np.errstate(invalid="ignore"):
                found[f"{kind} against {classes[rival]}"] = scores[:, chosen] - scores[:, rival]
        return pd.DataFrame(found or {f"is {label}": inner.predict(X) == label}, dtype=float)

    return scales


def _class_scores(model: Any, X: Any) -> tuple[str, Floats]:
    """Name and return scores, (rows, classes), whose differences are sums in a linear model."""
    if hasattr(model, "predict_log_proba"):
        with warnings.catch_warnings(action="ignore"):
            return "log-odds", model.predict_log_proba(X)
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        return "score", scores if scores.ndim == 2 else np.c_[np.zeros_like(scores), scores]
    return "", np.zeros((X.shape[0] if hasattr(X, "shape") else len(X), len(model.classes_)))
