"""Choosing a run's training and held-out rows from a dataset."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.data.dataset import LABEL, SPLIT, TEXT, TRAIN, Dataset
from chalklab.data.names import matches
from chalklab.errors import SettingError, suggestion
from chalklab.evaluation.comparison.screening import useless_columns
from chalklab.evaluation.splitting import split_once
from chalklab.features.roles import roles_of
from chalklab.runs.settings import DataSettings
from chalklab.seeds import derive_seed


@dataclass(frozen=True)
class Rows:
    X: pd.DataFrame
    y: NDArray[Any]


def target_of(data: DataSettings) -> str:
    return LABEL if data.kind == "corpus" else str(data.target)


def select_rows(
    dataset: Dataset, data: DataSettings, seed: int, *, classify: bool
) -> tuple[Rows, Rows | None]:
    """Return the training rows, and the held-out rows if there are any."""
    if (dataset.kind == "corpus") != (data.kind == "corpus"):
        raise SettingError("data.kind", f"is {data.kind!r}, but the data is a {dataset.kind}")
    target = _column(dataset.table, target_of(data), "data.target")
    features = _features(dataset.table, data, target)
    table = _with_extra_rows(dataset.table.iloc[data.skip_rows :], data, [*features, target])
    table = _taken(table, table[target].notna().to_numpy())
    if len(table) < 2:
        raise SettingError("data", f"leaves {len(table)} labelled rows, too few to learn from")
    y = _labels(table[target], data.positive)
    if not classify and y.dtype.kind not in "iuf":
        raise SettingError("model", f"predicts a number, but {target!r} holds labels")

    if dataset.kind == "corpus" and table[SPLIT].nunique() > 1:
        held_out = (table[SPLIT] != TRAIN).to_numpy()
    else:
        held_out = _held_out(y, data, derive_seed(seed, "holdout"), stratify=classify)
    train, test = (Rows(_taken(table[features], part), y[part]) for part in (~held_out, held_out))
    return train, test if held_out.any() else None


def _taken(table: pd.DataFrame, wanted: NDArray[np.bool_]) -> pd.DataFrame:
    """Pick rows, by a slice where they are adjacent, so that runs share one copy of a corpus."""
    places = np.flatnonzero(wanted)
    adjacent = len(places) and places[-1] - places[0] + 1 == len(places)
    return table.iloc[slice(places[0], places[-1] + 1) if adjacent else places]


def _column(table: pd.DataFrame, name: str, key: str) -> str:
    names = list(table.columns)
    found = [names[place] for place in matches(names, [name])[name]]
    if not found:
        raise SettingError(key, f"names {name!r}, which is not a column. {suggestion(name, names)}")
    if len(found) > 1:
        raise SettingError(key, f"names {name!r}, which could be {' or '.join(map(repr, found))}")
    return found[0]


def _features(table: pd.DataFrame, data: DataSettings, target: str) -> list[str]:
    if data.kind == "corpus":
        return [TEXT]
    named = data.features or _usable_columns(table.drop(columns=target), data)
    features = [_column(table, name, "data.features") for name in named]
    if target in features:
        raise SettingError("data.features", f"includes {target!r}, which is the target")
    for name in features:
        if data.kind == "numbers" and table[name].dtype.kind not in "iuf":
            raise SettingError("data.kind", f"is 'numbers', but column {name!r} is not numeric")
    return features


def _usable_columns(offered: pd.DataFrame, data: DataSettings) -> list[str]:
    """Return the columns, but for a table's identifiers: a sorted file's would leak the target."""
    useless = {}
    if data.kind == "table":
        useless = useless_columns(offered, roles_of(offered), len(offered.drop_duplicates()))
    if len(useless) == offered.shape[1]:
        raise SettingError("data.features", "must name columns, since none is fit to use unasked")
    return [column for column in offered.columns if column not in useless]


def _with_extra_rows(table: pd.DataFrame, data: DataSettings, needed: list[str]) -> pd.DataFrame:
    if not data.extra_rows:
        return table
    for name in needed:
        if any(name not in row for row in data.extra_rows):
            raise SettingError("data.extra_rows", f"needs a value for {name!r} in every row")
    return pd.concat([table, pd.DataFrame(data.extra_rows)], ignore_index=True)


def _labels(column: pd.Series, positive: Any) -> NDArray[Any]:
    y = column.to_numpy() if column.dtype.kind in "iuf" else column.to_numpy(dtype=str)
    if y.dtype.kind == "f" and (y == y.round()).all() and np.abs(y).max() < 2**53:
        y = y.astype(np.int64)  # a gap turns a column of class numbers into floats
    if positive is None:
        return y
    names = y.astype(str)
    if str(positive) not in names:
        hint = suggestion(str(positive), np.unique(names).tolist())
        raise SettingError("data.positive", f"names {positive!r}, which is not a class. {hint}")
    return np.where(names == str(positive), str(positive), f"not {positive}")


def _held_out(y: NDArray[Any], data: DataSettings, seed: int, stratify: bool) -> NDArray[np.bool_]:
    count = data.holdout if isinstance(data.holdout, int) else math.ceil(data.holdout * len(y))
    if count > len(y) - 2:
        raise SettingError("data.holdout", f"leaves too few of the {len(y)} rows to train on")
    positions = np.arange(len(y))
    if count == 0 or not data.shuffle:
        return positions >= len(y) - count
    _, chosen = split_once(len(y), y if stratify else None, count, seed)
    return np.isin(positions, chosen)
