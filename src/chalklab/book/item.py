"""What a lecture's results.py is written with.

Each function there whose one argument is `item` asks that `Item` for the runs it needs, and leaves
values, figures and computed claims on it.
"""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import yaml
from numpy.typing import ArrayLike
from sklearn.base import clone

from chalklab.arrays import Floats
from chalklab.authored import short_path
from chalklab.book.plotting import snapshot
from chalklab.errors import ChalklabError
from chalklab.evaluation.run import Run, Subset
from chalklab.figures.chart import Figure
from chalklab.seeds import derive_seed
from chalklab.spelling import folded

Function = TypeVar("Function", bound=Callable[..., Any])


class LeftOut(Exception):
    """A deliberate refusal: the current settings do not suit an item, and the book says why."""


class Runs(Protocol):
    """A chapter's trained runs."""

    def run(self, name: str, *, lectured: bool = False) -> Run: ...
    def result(self, run: Run) -> Mapping[str, Any]: ...


def as_lectured(function: Function) -> Function:
    """Give an item its runs under the settings in claims.yaml, whatever the user has changed."""
    function.lectured = True  # type: ignore[attr-defined]
    return function


def held_out(run: Run) -> Subset:
    """Return a run's test rows. A run with none leaves the item out."""
    if run.test is None:
        raise LeftOut(f"it needs {run.settings.name} to hold out some rows")
    return run.test


def matrix(rows: Subset) -> Floats:
    return rows.X.to_numpy(dtype=float)


def refitted(run: Run, **changes: Any) -> Any:
    """Fit the estimator of an `Item.numeric_run` again, with some settings changed."""
    return clone(run.estimator).set_params(**changes).fit(matrix(run.train), run.train.y)


@dataclass
class Item:
    """`values` takes what JSON can hold, arrays and DataFrames; lecture.md uses them by name."""

    name: str
    _runs: Runs
    _seed: int
    lectured: bool = False
    values: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Figure | str] = field(default_factory=dict)  # a description, or SVG
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)  # how each figure was made
    claims: dict[str, dict[str, Any]] = field(default_factory=dict)
    used: dict[str, Run] = field(default_factory=dict)

    def run(self, name: str, model: type | None = None, features: Sequence[str] = ()) -> Run:
        """Return a trained run. Another `model` or other `features` leave the item out."""
        run = self._runs.run(name, lectured=self.lectured)
        if model is not None and not isinstance(run.estimator, model):
            raise LeftOut(f"it needs the model of {name} to be a {model.__name__}")
        if features and sorted(run.train.X.columns) != sorted(features):
            raise LeftOut(f"it needs the features of {name} to be {', '.join(features)}")
        self.used[name] = run
        return run

    def numeric_run(self, name: str, model: type, features: Sequence[str] = ()) -> Run:
        """As `run`, but the estimator must take the features as they are, in the data's units."""
        run = self.run(name, model, features)
        if run.settings.data.kind != "numbers":
            raise LeftOut(f"it needs data.kind of {name} to be numbers")
        return run

    def scores(self, run: Run, part: str) -> dict[str, Any]:
        """Return `rows`, `scores`, `baseline` and `confusion` on the "train" or "test" rows."""
        if part == "test":
            held_out(run)  # raises if there are none
        return dict(self._runs.result(run)["parts"][part])

    def seed(self, *purpose: str) -> int:
        """Return a seed of this item's own, which no other item's draws can change."""
        return derive_seed(self._seed, self.name, *purpose)

    def figure(self, name: str, figure: Any, *runs: Run, alt: str = "", vary: str = "") -> None:
        """Keep one of our figures or matplotlib's, with the runs that it shows.

        `vary` names a setting of the first run that changes it, and values to try, as in
        "model.k=5,1". The book offers the first value that is not the present one.
        """
        if not name.replace("-", "").replace("_", "").isalnum():
            raise ChalklabError(f"The figure {name!r} needs a name of letters, digits, _ and -.")
        if namesake := next((each for each in self.figures if folded(each) == folded(name)), ""):
            raise ChalklabError(f"There is a figure {namesake!r} already.")
        stamp = next((run.stamp for run in runs or self.used.values() if run.stamp), "")
        if isinstance(figure, Figure):
            self.figures[name] = replace(figure, stamp=stamp or figure.stamp)
            title, alt = figure.title, alt or figure.alt
        else:
            self.figures[name], title = snapshot(figure, stamp)
        caller = sys._getframe(1)
        self.sources[name] = {
            "title": title,
            "alt": alt or title,
            "runs": [run.settings.name for run in runs],
            "file": short_path(Path(caller.f_code.co_filename)),
            "function": caller.f_code.co_qualname.partition(".<")[0],
            "override": self._override(vary, runs) if vary else None,
        }

    def claim(self, claim: str, computed: Any, replications: ArrayLike | None = None) -> None:
        """Report our value for a published one. A random value needs replications, one per row."""
        caller = sys._getframe(1)
        place = [short_path(Path(caller.f_code.co_filename)), caller.f_lineno]
        self.claims[claim] = {"computed": computed, "place": place}
        if replications is not None:
            # As one string, which later stages copy far faster than thousands of numbers.
            rows = np.asarray(replications, dtype=float).tolist()
            self.claims[claim]["replications"] = json.dumps(rows)

    def _override(self, vary: str, runs: Sequence[Run]) -> str | None:
        """Return a change to params.yaml, such as `my_experiment.model.k=5`."""
        key, _, values = vary.partition("=")
        if not values or (key != "seed" and not runs):
            raise ChalklabError(f'vary needs a run, and the form "model.k=5,1", not {vary!r}.')
        settings = runs[0].settings.flat() if runs else {"seed": self._seed}
        others = [text for text in values.split(",") if yaml.safe_load(text) != settings.get(key)]
        if key not in settings or not others:  # such as a model that has no such setting
            return None
        prefix = "" if key == "seed" else f"{runs[0].settings.experiment}."
        return f"{prefix}{key}={others[0]}"
