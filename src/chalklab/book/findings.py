"""Running a lecture's results.py: an item's finding is what the book can show of it."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.authored import Mistake, importing_from
from chalklab.book.item import Item, LeftOut, Runs
from chalklab.book.plotting import close, default_style
from chalklab.evaluation.fitting import deterministic_fitting
from chalklab.figures.chart import Figure
from chalklab.figures.theme import Theme
from chalklab.files import plain
from chalklab.spelling import folded

ItemFunction = Callable[[Item], Any]


def run_items(folder: Path, runs: Runs, seed: int, theme: Theme) -> dict[str, dict[str, Any]]:
    """Run all of a lecture's items, in order. An error in one gives its line."""
    items = {}
    owners: dict[tuple[str, str], str] = {}
    with default_style(theme), importing_from(folder) as load:
        names = vars(load("results")) if (folder / "results.py").exists() else {}
        for name, function in [*names.items()]:
            if not _is_item(name, function):
                continue
            items[name] = item = _run_item(name, function, runs, seed)
            files = [("figure", folded(each)) for each in item["figures"]]
            for made in [*files, *(("claim", each) for each in item["claims"])]:
                if owners.setdefault(made, name) != name:
                    raise _error_in(function, f"{owners[made]} and {name} both give {made[1]}.")
            if reason := item["finding"].get("left_out"):
                print(f"Left out {name}: {reason}")
    return items


def _is_item(name: str, value: Any) -> bool:
    is_public = inspect.isfunction(value) and not name.startswith("_")
    return is_public and list(inspect.signature(value).parameters) == ["item"]


def _run_item(name: str, function: ItemFunction, runs: Runs, seed: int) -> dict[str, Any]:
    """Return an item's `finding` for the book, its `claims`, and its `figures` by file name.

    An item that raises `LeftOut` gives only its reason. Its claims are then missing, which fails
    the check unless their settings were changed.
    """
    item = Item(name, runs, seed, lectured=hasattr(function, "lectured"))
    close("all")
    try:
        with deterministic_fitting():
            returned = function(item)
    except LeftOut as reason:
        finding: dict[str, Any] = {"left_out": str(reason)}
        item.figures.clear()
    else:
        if not isinstance(returned, Mapping | None):
            raise _error_in(function, f"{name} must return a dictionary of values, or nothing.")
        stand_ins = (run.settings.data_name for run in item.used.values() if run.stamp)
        finding = {
            "values": _stored(item.values | dict(returned or {}), function),
            "figures": item.sources,
            "runs": list(item.used),
            "claims": list(item.claims),
            "lectured": item.lectured,
            "stand_in": list(dict.fromkeys(stand_ins)),
        }
    rests_on = {
        "runs": [] if item.lectured else list(item.used),
        "stand_in": [name for name, run in item.used.items() if run.stamp],
    }
    claims = {key: each | rests_on for key, each in _stored(item.claims, function).items()}
    figures = {f"{key}.svg": each for key, each in item.figures.items()}
    for key, each in item.figures.items():
        if isinstance(each, Figure) and each.columns > 1:  # its labels would be tiny on a phone
            figures[f"{key}.narrow.svg"] = replace(each, columns=1)
    return {
        "finding": finding,
        "claims": claims,
        "figures": {key: figure_json(each) for key, each in figures.items()},
    }


def figure_json(figure: Figure | str) -> str:
    """Return a figure as one line of JSON, from which the plot stage makes its file."""
    content = figure.to_plain() if isinstance(figure, Figure) else {"svg": figure}
    return json.dumps(content, default=lambda array: array.tolist())


def _error_in(function: ItemFunction, problem: str) -> Mistake:
    code = inspect.unwrap(function).__code__
    return Mistake(Path(code.co_filename), code.co_firstlineno, problem)


def _stored(values: dict[str, Any], function: ItemFunction) -> dict[str, Any]:
    stored = {}
    for key, value in values.items():
        try:
            stored[key] = plain(_without_pandas(value))
            json.dumps(stored[key])
        except TypeError as error:
            raise _error_in(function, f"the value {key!r} cannot be stored: {error}.") from None
    return stored


def _without_pandas(value: Any) -> Any:
    """A DataFrame becomes its columns by title, with an index that holds labels as the first."""
    if isinstance(value, pd.DataFrame):
        if _has_labels(value.index):
            value = value.reset_index(names=[name or "" for name in value.index.names])
        return value.to_dict("list")
    if isinstance(value, pd.Series) and _has_labels(value.index):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _without_pandas(each) for key, each in value.items()}
    return value


def _has_labels(index: pd.Index) -> bool:
    return bool(index.name) or index.dtype.kind != "i"
