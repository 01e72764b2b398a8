"""From what a model's steps predict to its answers: the target's bounds, and the exposure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from chalklab.errors import ChalklabError

About = Mapping[str, Any]  # a model's notes; docs/model-format.md lists the keys

MEDIAN_NOTE = "This model predicts medians, which do not add up to an expected total."


def bounded(about: About, values: Any) -> Any:
    floor, ceiling = about.get("floor"), about.get("ceiling")
    return values if floor is None and ceiling is None else np.clip(values, floor, ceiling)


def exposed(about: About, rates: Any, table: pd.DataFrame) -> Any:
    """Multiply by each row's exposure, if the model has one."""
    name = about.get("exposure")
    return rates * table[name].to_numpy(float) if name else rates


def on_target_scale(about: About, predicted: Any, table: pd.DataFrame) -> Any:
    return exposed(about, bounded(about, predicted), table)


def check_exposure(about: About, table: pd.DataFrame) -> None:
    if (name := about.get("exposure")) and (is_bad := ~(table[name] >= 0).to_numpy()).any():
        value, place = table[name][is_bad].iloc[0], table.index[is_bad][0]
        raise ChalklabError(
            f"Column {name!r} is the exposure, so it must be 0 or more in every row. It is "
            f"{'empty' if pd.isna(value) else f'{value:g}'} at line (or index) {place}."
        )
