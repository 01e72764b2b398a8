"""What a lecture's items are written with.

A lecture is a module with a list `ITEMS`. Each item is a function that asks for the runs it
needs, and leaves numbers, figures and computed claims on its `Item`.
"""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalklab.errors import ChalklabError, one_line
from chalklab.evaluation.claims import central_interval
from chalklab.evaluation.fitting import steady_fitting
from chalklab.evaluation.run import Run
from chalklab.figures.chart import Figure
from chalklab.seeds import derive_seed


@dataclass
class Item:
    """`values` takes anything that JSON can hold, arrays included; the book reads it by key."""

    name: str
    _runs: Mapping[str, Run]
    _results: Mapping[str, Any]
    _seed: int
    values: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    claims: dict[str, dict[str, Any]] = field(default_factory=dict)
    used: list[str] = field(default_factory=list)

    def run(self, name: str, model: type | None = None, features: Sequence[str] = ()) -> Run:
        """Return a trained run. If its settings no longer suit this item, the item is left out."""
        if name not in self._runs:
            raise ChalklabError(f"the run {name} is not in this chapter of the pipeline")
        run = self._runs[name]
        if model is not None and not isinstance(run.estimator, model):
            raise ChalklabError(f"it needs the model of {name} to be a {model.__name__}")
        if features and sorted(run.train.X.columns) != sorted(features):
            raise ChalklabError(f"it needs the features of {name} to be {', '.join(features)}")
        if name not in self.used:
            self.used.append(name)
        return run

    def scores(self, run: Run, part: str) -> dict[str, Any]:
        """Return `rows`, `scores`, `baseline` and `confusion` on the "train" or "test" rows."""
        parts = self._results[run.settings.name]["parts"]
        if part not in parts:
            raise ChalklabError(f"it needs {run.settings.name} to hold out some rows")
        return dict(parts[part])

    def seed(self, *purpose: str) -> int:
        """Return a seed of this item's own, which no other item's draws can change."""
        return derive_seed(self._seed, self.name, *purpose)

    def figure(self, name: str, figure: Figure, *runs: Run) -> None:
        """Keep a figure under a name that is unique in the book, with the runs that it shows."""
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        assert caller is not None
        stamp = next((run.stamp for run in runs if run.stamp), figure.stamp)
        self.figures[name] = replace(figure, stamp=stamp)
        self.sources[name] = {
            "title": figure.title,
            "alt": figure.alt,
            "runs": [run.settings.name for run in runs],
            "source": f"{caller.f_globals['__name__']}.{caller.f_code.co_name}",
        }

    def claim(self, claim: str, computed: Any, replications: ArrayLike | None = None) -> None:
        """Report our value for a published one. A random value needs replications, one per row."""
        self.claims[claim] = {"computed": computed}
        if replications is not None:
            self.claims[claim]["interval"] = central_interval(claim, np.asarray(replications))


def work_out(
    items: Sequence[Callable[[Item], None]],
    runs: Mapping[str, Run],
    results: Mapping[str, Any],
    seed: int,
) -> tuple[dict[str, Any], dict[str, Figure]]:
    """Return each item's findings by name, and all the figures.

    Experimenting is no failure, so an item that the settings rule out only says why. Its claims
    are then missing, which fails the check unless their settings were changed. Any other error
    is a bug.
    """
    findings: dict[str, Any] = {}
    figures: dict[str, Figure] = {}
    for function in items:
        item = Item(function.__name__, runs, results, seed)
        try:
            with steady_fitting():
                function(item)
        except ChalklabError as reason:
            findings[item.name] = {"left_out": str(reason), "claims": item.claims}
            continue
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{place.filename}, line {place.lineno}"
            raise ChalklabError(f"{item.name} failed at {where}: {one_line(error)}") from error
        figures |= item.figures
        findings[item.name] = {
            "values": item.values,
            "figures": item.sources,
            "claims": item.claims,
            "runs": item.used,
            "stand_in": any(runs[name].stamp for name in item.used),
        }
    return findings, figures
