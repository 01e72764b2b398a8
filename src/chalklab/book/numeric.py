"""Runs whose features reach the model as they are, so that parameters are in the data's units."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from chalklab.arrays import Floats
from chalklab.book.item import Item, LeftOut
from chalklab.evaluation.run import Run, Subset


def numeric_run(item: Item, name: str, model: type, features: Sequence[str] = ()) -> Run:
    """As `Item.run`, for an item that calls the estimator itself."""
    run = item.run(name, model, features)
    if run.settings.data.kind != "numbers":
        raise LeftOut(f"it needs data.kind of {name} to be numbers")
    return run


def matrix(rows: Subset) -> Floats:
    return rows.X.to_numpy(dtype=float)


def refitted(run: Run, **changes: Any) -> Any:
    """Fit the run's estimator to its rows again, with some settings changed."""
    return clone(run.estimator).set_params(**changes).fit(matrix(run.train), run.train.y)
