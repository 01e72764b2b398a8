"""The pictures that any run gets, whatever its model."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from chalklab.evaluation.metrics import ROWS_TITLES
from chalklab.evaluation.run import Run
from chalklab.figures.chart import INK, Axis, Chart, Figure, Layer, Line, Points
from chalklab.figures.plane import stride_for
from chalklab.figures.standard import boundary_figure, confusion_figure, residual_figure

MAX_CLASSES_ON_A_PLANE = 12


def pictures_of(run: Run, result: dict[str, Any], title: str) -> dict[str, Figure]:
    """Return `boundary` where the model can be drawn, and otherwise `confusion` or `residuals`.

    An iterative fit adds `cost`.
    """
    pictures = _classifier(run, result, title) if run.classifies else _regressor(run, title)
    if result["cost"]:
        updates, costs = np.transpose(result["cost"])
        chart = Chart(Axis("update + 1", log=True), Axis("cost"), [Line(updates + 1, costs)])
        alt = f"The cost goes from {costs[0]:.3g} to {costs[-1]:.3g} in {updates[-1]:,.0f} updates."
        pictures["cost"] = Figure(f"{title}: cost on the training rows", alt, [chart])
    return {name: replace(figure, stamp=run.stamp) for name, figure in pictures.items()}


def _classifier(run: Run, result: dict[str, Any], title: str) -> dict[str, Figure]:
    if run.settings.data.kind != "corpus" and len(set(run.train.y)) <= MAX_CLASSES_ON_A_PLANE:
        matrix = run.model[:-1].transform(run.train.X)
        if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.shape[1] >= 2:
            with suppress(ValueError):  # a model of counts refuses points between and below them
                return {"boundary": _boundary(run, matrix, f"{title}: training rows")}
    part = "test" if run.test else "train"
    counts = result["parts"][part]["confusion"]
    return {"confusion": confusion_figure(f"{title}: {ROWS_TITLES[part]}", counts)}


def _boundary(run: Run, matrix: Any, title: str) -> Figure:
    if run.settings.data.kind != "numbers" or matrix.shape[1] > 2:
        return boundary_figure(title, run.model[-1].predict, matrix, run.train.y)
    columns = run.axis_columns
    order = [columns.index(name) for name in run.train.X.columns]
    return boundary_figure(
        title,
        lambda grid: run.model[-1].predict(grid[:, order]),
        run.train.X[columns].to_numpy(),
        run.train.y,
        [run.axis_label(name) for name in columns],
    )


def _regressor(run: Run, title: str) -> dict[str, Figure]:
    target = run.axis_label(str(run.problem.settings.target))
    if run.settings.data.kind != "numbers" or run.train.X.shape[1] > 1:
        rows, part = (run.test, "test") if run.test else (run.train, "train")
        title = f"{title}: {ROWS_TITLES[part]}"
        return {"residuals": residual_figure(title, rows.y, run.model.predict(rows.X), target)}
    [column] = run.train.X.columns
    feature, x = run.axis_label(column), run.train.X[column].to_numpy()
    grid, stride = np.linspace(x.min(), x.max(), 800), stride_for(len(x))
    layers: list[Layer] = [
        Points(x[::stride], run.train.y[::stride], "training rows"),
        Line(grid, run.model.predict(pd.DataFrame({column: grid})), "fit", INK),
    ]
    alt = f"The training rows and the fitted curve of {target} against {feature}."
    return {"boundary": Figure(title, alt, [Chart(Axis(feature), Axis(target), layers)])}
