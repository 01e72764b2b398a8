"""`chalklab explain MODEL PATH --row N`: why one row got its answer, in words and tables."""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError
from chalklab.parallel import one_thread
from chalklab.pipeline.new_rows import NewRows, identifiers_in
from chalklab.prediction.neighbours import neighbours_of
from chalklab.prediction.shapley import TYPICAL
from chalklab.prediction.table_pipeline import PREDICTION, WARNING, TablePipeline
from chalklab.prediction.target import MEDIAN_NOTE
from chalklab.prediction.words import aligned, explain_words
from chalklab.spelling import tidy

MAX_COLUMNS, NEIGHBOURS_COLUMNS, CELL_WIDTH = 30, 6, 30


def explain_row(model: TablePipeline, rows: NewRows, number: int) -> str:
    """Explain the answer that `predict` gives in its `number`-th row, counted from 1."""
    if number < 1:
        raise SettingError("row", f"counts from 1, so it cannot be {number}")
    row, _ = rows.feed(model, lambda tables: _nth_row(tables, number))
    cells = model.cells_of(row)
    with one_thread():
        answer = model.answers_for_cells(cells, None).iloc[0]
        keys = [f"{name} {_shown(key.item())}" for name, key in identifiers_in(row, model).items()]
        title = f"Row {number:,} ({', '.join(keys)})" if keys else f"Row {number:,}"
        target = model.about.get("target", "the answer")
        parts = [f"{title}: {target} is predicted as {_shown(answer[PREDICTION])}."]
        if isinstance(answer[WARNING], str):
            parts[0] += f"\nWarning: {answer[WARNING]}. The answer is a guess."
        parts.append(_by_words(model, cells) or _by_columns(model, cells))
        parts += [
            MEDIAN_NOTE if model.gives_medians else model.decision_rule(),
            _by_neighbours(model, cells),
        ]
    return "\n\n".join(filter(None, parts))


def _nth_row(tables: Iterable[pd.DataFrame], number: int) -> pd.DataFrame:
    row, seen = None, 0
    for table in tables:  # to the end, since later rows can settle how this one is read
        if seen < number <= seen + len(table):
            row = table.iloc[[number - seen - 1]]
        seen += len(table)
    if row is None:
        raise SettingError("row", f"is {number:,}, but there are only {counted(seen, 'row')}")
    return row


def _by_words(model: TablePipeline, cells: pd.DataFrame) -> str:
    """A model of one column of free text is explained by that text's words."""
    if list(model.columns.values()) == ["text"] and isinstance(text := cells.iloc[0, 0], str):
        with suppress(ChalklabError):
            return str(explain_words(model, text))
    return ""


def _by_columns(model: TablePipeline, row: pd.DataFrame) -> str:
    explainer = model.explainer()
    found = explainer.of_row(row)
    contributions, answer = found.contributions, found.answer
    lines = [
        (name, _shown(row[name].item()), _shown(explainer.typical_row[name].item()), values)
        for name, values in contributions.iloc[:MAX_COLUMNS].iterrows()
    ]
    if len(others := contributions.iloc[MAX_COLUMNS:]):
        lines.append((counted(len(others), "other column"), "", "", others.sum()))
    lines += [(name, "", "", values) for name, values in found.clipping.iterrows()]
    # Six digits of the largest figure, and the same decimals all the way down.
    largest = pd.concat([found.terms(), answer.to_frame().T]).abs().max()
    decimals = [max(0, 5 - math.floor(math.log10(each or 1))) for each in largest]

    def figures(values: pd.Series, sign: str = "") -> list[str]:
        return [f"{value:{sign}z.{at}f}" for value, at in zip(values, decimals, strict=True)]

    table = [
        ["", "this row", "typical", *map(tidy, contributions.columns)],
        [f"  {TYPICAL}", "", "", *figures(found.typical)],
        *([f"  {name}", *cells, *figures(values, "+")] for name, *cells, values in lines),
        ["= this row", "", "", *figures(answer)],
    ]
    note = "Each contribution is what the column adds by differing from the typical value."
    if found.is_estimate:
        note += f"\nWith so many columns, those in {tidy(contributions.columns[0])} are estimates."
    return "\n".join([*aligned(table), "", note])


def _by_neighbours(model: TablePipeline, cells: pd.DataFrame) -> str:
    if (neighbours := neighbours_of(model, cells)) is None:
        return ""
    shown = neighbours.iloc[:, : 3 + NEIGHBOURS_COLUMNS].astype(object)
    table = [list(shown.columns), *([*map(_shown, each)] for each in shown.to_numpy())]
    title = f"The nearest {counted(len(shown), 'training row')} (ties for the last count too):"
    return "\n".join([title, "", *aligned(table)])


def _shown(value: Any) -> str:
    if pd.isna(value):
        return "(empty)"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    text = tidy(str(value))
    text = text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    return text if len(text) <= CELL_WIDTH else text[: CELL_WIDTH - 1] + "…"
