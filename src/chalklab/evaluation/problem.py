"""The question that the models are asked, once the guards have been through the table."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Indices
from chalklab.evaluation.metrics import METRICS, Metric
from chalklab.evaluation.settings import ProblemSettings
from chalklab.evaluation.two_classes import Stakes
from chalklab.seeds import derive_seed

PERIODS = 20  # errors are correlated in time, so the tests count each period as one case


@dataclass
class Findings:
    """Everything that was dropped, reinterpreted or found suspect, in sentences."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # column -> why
    leaks: list[str] = field(default_factory=list)  # columns
    codes: dict[str, list[float]] = field(
        default_factory=dict
    )  # column -> codes for a missing value


@dataclass
class Problem:
    """Each array has an item per row of `table`. The rows of a separate test set come last."""

    settings: ProblemSettings  # with the target, task and metric worked out
    table: pd.DataFrame  # the columns in use; the index says where each row came from
    roles: dict[str, str]
    y: NDArray[Any]  # positions in `classes`, or a regression's targets
    classes: NDArray[Any] | None
    training_rows: int
    patterns: Indices  # equal for copies of a row
    clusters: Indices  # equal for rows that must stay on one side of every split
    times: NDArray[np.float64] | None
    findings: Findings
    wild_rows: pd.DataFrame  # whose target is an outlier: neither learnt nor scored, but reported
    floor: float | None = None  # below which nothing is predicted

    @property
    def has_test(self) -> bool:
        return self.training_rows < len(self.y)

    @property
    def training(self) -> Indices:
        return np.arange(self.training_rows)

    @property
    def bounds(self) -> dict[str, float]:
        """The floor, as a model's `about` has it."""
        return {} if self.floor is None else {"floor": self.floor}

    @property
    def metric(self) -> Metric:
        return METRICS[self.settings.metric].at(self.stakes)

    @property
    def stakes(self) -> Stakes | None:
        """Of two classes, the positive one and the costs of erring."""
        if self.classes is None or self.settings.positive is None:
            return None
        positive = list(map(str, self.classes)).index(self.settings.positive)
        return Stakes(positive, *self.settings.costs or ())

    def targets(self, rows: Indices | slice) -> NDArray[Any]:
        """Return the rows' labels as the user spelled them, or their numbers."""
        return self.y[rows] if self.classes is None else self.classes[self.y[rows]]

    def periods(self, rows: Indices, count: int = PERIODS) -> Indices:
        """Number consecutive periods, with about as many of the rows in each."""
        assert self.times is not None
        earlier = pd.Series(self.times[rows]).rank(method="min").to_numpy() - 1
        return (earlier * count // len(rows)).astype(np.intp)

    def sample(self, rows: Indices, most: int | None) -> Indices:
        """Return a seeded, stratified sample. A smaller one is part of every larger one."""
        return rows[self.sampled(rows, most)]

    def sampled(self, rows: Indices, most: int | None) -> Indices | slice:
        """Return the sample's positions in `rows`."""
        if most is None or len(rows) <= most:
            return slice(None)
        return np.sort(np.argpartition(self._sampling_order[rows], most)[:most])

    @cached_property
    def _sampling_order(self) -> Indices:
        """Each row's place in a random order, along which every class is evenly spread."""
        random = np.random.default_rng(derive_seed(self.settings.seed, "samples"))
        order = random.permutation(len(self.y))
        if self.classes is not None:
            y = self.y[order]
            depth = pd.Series(y).groupby(y).cumcount().to_numpy() / np.bincount(y)[y]
            order = order[np.argsort(depth, kind="stable")]
        return np.argsort(order)
