"""The training rows that a nearest-neighbour model answers by, in the user's units."""

from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.features.encoder import NumericColumns, TableEncoder
from chalklab.features.roles import CATEGORY, TEXT
from chalklab.models.balancing import unwrapped
from chalklab.prediction.table_pipeline import TablePipeline

DISTANCE, LINE = "distance", "line"


def neighbours_of(model: TablePipeline, row: pd.DataFrame) -> pd.DataFrame | None:
    """Return the row's neighbours, nearest first, or None for a model that has none."""
    final = unwrapped(model[-1])
    if not hasattr(final, "kneighbors"):
        return None
    found = final.kneighbors(model.plain()[:-1].transform(row) if len(model) > 1 else row)
    distances, rows = (each[0] for each in found)
    columns = [(DISTANCE, distances)]
    if hasattr(final, "lines_"):  # the commands leave these on a model that they fit
        columns.insert(0, (LINE, final.lines_[rows]))
    if hasattr(final, "points_"):  # ours; other libraries keep their rows private
        targets = final.targets_[rows]
        labels = final.classes_[targets] if hasattr(final, "classes_") else targets
        columns.append((model.about.get("target", "target"), labels))
        points = final.points_[final.point_of_row_[rows]]
        columns += _decoded(model[0], points, model.columns).items() if len(model) == 2 else []
    return pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis="columns")


def _decoded(encoder: Any, points: Floats, kinds: dict[str, str]) -> dict[str, Any]:
    """Undo the encoding of numbers, dates and categories. Free text is lost in it."""
    if isinstance(encoder, NumericColumns):
        return dict(zip(encoder.columns_, points.T, strict=True))
    if not isinstance(encoder, TableEncoder):
        return {}
    features, cells = encoder.features(), {}
    for name, role in encoder.roles_.items():
        places = {each: at for at, (source, each) in enumerate(features) if source == name}
        if role == CATEGORY:
            labels = np.array([*(each or None for each in encoder.categories_[name]), "(rare)"])
            ones = np.column_stack([points[:, list(places.values())], np.full(len(points), 0.5)])
            cells[name] = labels[ones.argmax(axis=1)]
        elif role != TEXT and name in places and (scaler := encoder.scaler_):
            at, gap = places[name], places.get(f"{name} is missing")
            values = points[:, at] * scaler.scale_[at] + scaler.mean_[at]
            values[np.abs(values) < 1e-9 * scaler.scale_[at]] = 0  # rounding error
            values = values if gap is None else np.where(points[:, gap], np.nan, values)
            cells[name] = _as_kind(pd.Series(values), kinds[name])
    return cells


def _as_kind(values: pd.Series, kind: str) -> pd.Series:
    if kind == "boolean":
        return values.round().astype("boolean")
    if kind == "duration":
        return pd.to_timedelta(values, "s").dt.round("ms")
    if kind == "number":
        return values
    moments = pd.to_datetime((values * 86_400).round(), unit="s")
    return moments.dt.time if kind == "time" else moments
