"""Running a lecture's results.py: its findings are what each item left behind."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.authored import Mistake, running
from chalklab.book.item import Item, LeftOut, Runs
from chalklab.evaluation.fitting import deterministic_fitting
from chalklab.figures.chart import Figure
from chalklab.figures.theme import Theme
from chalklab.files import plain

ItemFunction = Callable[[Item], Any]


def uses_matplotlib(folder: Path) -> bool:
    return any(b"matplotlib" in path.read_bytes() for path in folder.rglob("[!.]*.py"))


@contextmanager
def items_of(folder: Path, theme: Theme | None = None) -> Iterator[dict[str, ItemFunction]]:
    """Yield a lecture's functions by name. An error in one, within the block, gives its line."""
    with ExitStack() as stack:
        if uses_matplotlib(folder):
            from chalklab.book.plotting import default_style

            stack.enter_context(default_style(theme or Theme()))
        load = stack.enter_context(running(folder))
        names = vars(load("results")) if (folder / "results.py").exists() else {}
        yield {
            name: each
            for name, each in names.items()
            if inspect.isfunction(each)
            and not name.startswith("_")
            and list(inspect.signature(each).parameters) == ["item"]
        }


def work_out(name: str, function: ItemFunction, runs: Runs, seed: int) -> dict[str, Any]:
    """Return an item's `finding` for the book, its `claims`, and its `figures` by file name.

    An item that raises `LeftOut` gives only its reason. Its claims are then missing, which fails
    the check unless their settings were changed.
    """
    item = Item(name, runs, seed, lectured=hasattr(function, "lectured"))
    try:
        with deterministic_fitting():
            returned = function(item)
    except LeftOut as reason:
        finding: dict[str, Any] = {"left_out": str(reason)}
        item.figures.clear()
    else:
        if not isinstance(returned, Mapping | None):
            raise mistake_in(function, f"{name} must return a dictionary of values, or nothing.")
        stand_ins = (run.settings.data_name for run in item.used.values() if run.stamp)
        finding = {
            "values": _stored(item.values | dict(returned or {}), function),
            "figures": item.sources,
            "runs": list(item.used),
            "lectured": item.lectured,
            "stand_in": list(dict.fromkeys(stand_ins)),
        }
    about = {"runs": [] if item.lectured else list(item.used)}
    about["stand_in"] = [name for name, run in item.used.items() if run.stamp]
    claims = {key: each | about for key, each in _stored(item.claims, function).items()}
    figures = {f"{key}.svg": each for key, each in item.figures.items()}
    for key, each in item.figures.items():
        if isinstance(each, Figure) and each.columns > 1:  # its labels would be tiny on a phone
            figures[f"{key}.narrow.svg"] = replace(each, columns=1)
    return {
        "asked": sorted(set(item.asked)),
        "finding": finding,
        "claims": claims,
        "figures": {key: description(each) for key, each in figures.items()},
    }


def description(figure: Figure | str) -> str:
    """Return a figure as one line of JSON, from which the plot stage makes its file."""
    content = figure.to_plain() if isinstance(figure, Figure) else {"svg": figure}
    return json.dumps(content, default=lambda array: array.tolist())


def mistake_in(function: ItemFunction, problem: str) -> Mistake:
    code = inspect.unwrap(function).__code__
    return Mistake(Path(code.co_filename), code.co_firstlineno, problem)


def _stored(values: dict[str, Any], function: ItemFunction) -> dict[str, Any]:
    stored = {}
    for key, value in values.items():
        try:
            stored[key] = plain(_without_pandas(value))
            json.dumps(stored[key])
        except TypeError as error:
            raise mistake_in(function, f"the value {key!r} cannot be stored: {error}.") from None
    return stored


def _without_pandas(value: Any) -> Any:
    """A DataFrame becomes its columns by title, with an index that holds labels as the first."""
    if isinstance(value, pd.DataFrame):
        labelled = value.index.name or value.index.dtype.kind != "i"
        table = value.reset_index(names=[n or "" for n in value.index.names]) if labelled else value
        return table.to_dict("list")
    if isinstance(value, pd.Series):
        return value.to_dict() if value.index.name or value.index.dtype.kind != "i" else value
    if isinstance(value, dict):
        return {key: _without_pandas(each) for key, each in value.items()}
    return value
