"""The question that the models are asked, once the guards have been through the table."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.evaluation.inference import Sample
from chalklab.evaluation.limits import KEPT_PROBABILITIES
from chalklab.evaluation.metrics import COST, METRICS, Metric, scores_of
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import ProblemSettings
from chalklab.evaluation.tasks import Task
from chalklab.seeds import derive_seed

PERIODS = 20  # errors are correlated in time, so the tests count each period as one case


@dataclass
class Findings:
    """Everything that was dropped, reinterpreted or found suspect, in sentences."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # column -> why
    leaks: list[str] = field(default_factory=list)  # columns
    drifting: list[str] = field(default_factory=list)  # dates along which the target drifts
    codes: dict[str, list[float]] = field(default_factory=dict)  # column -> its codes for no value


@dataclass
class Problem:
    """Each array has an item per row of `table`. The rows of a separate test set come last."""

    settings: ProblemSettings  # with nothing left on "auto" that could be settled
    task: Task
    table: pd.DataFrame  # the columns in use; the index says where each row came from
    roles: dict[str, str]
    y: NDArray[Any]  # class codes, or a regression's targets
    training_rows: int
    clusters: Indices  # equal for rows that must stay on one side of every split
    findings: Findings
    copies: Indices | None = None  # equal for exact copies of a row, if there are many
    times: Floats | None = None
    weights: Floats | None = None  # how much of the population each row stands for
    exposure: Floats | None = None  # the time or size over which each target arose
    outliers: "Problem | None" = None  # rows whose target is one: not learnt, and scored apart

    @property
    def has_test(self) -> bool:
        return self.training_rows < len(self.y)

    @property
    def training(self) -> Indices:
        return np.arange(self.training_rows)

    @property
    def classes(self) -> NDArray[Any]:
        return self.task.classes

    @cached_property
    def metric(self) -> Metric:
        return METRICS[self.task.metric].at(self.task)

    @property
    def takes_weights(self) -> bool:
        """Whether a model must take `sample_weight` to learn this problem."""
        return self.weights is not None or self.exposure is not None

    @property
    def answering(self) -> dict[str, Any]:
        """What turns a model's output into its answer, as its `about` has it."""
        exposure = self.settings.exposure
        return self.task.bounds | ({"exposure": exposure} if exposure else {})

    def targets(self, rows: Indices | slice) -> NDArray[Any]:
        """Return the rows' labels as the user spelled them, or their numbers."""
        return self.task.decode(self.y[rows])

    def weights_of(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def rates(self, rows: Indices) -> tuple[NDArray[Any], Floats]:
        """Return the targets per unit of any exposure, and the weights to fit them with."""
        y, weights = self.targets(rows), self.weights_of(rows)
        if self.exposure is None:
            return y, weights
        return y / self.exposure[rows], weights * self.task.precision(self.exposure[rows])

    def predictions(self, rows: Indices, model: Any, answers: Any) -> Predictions:
        """Read a model's predictions and probabilities for some rows. It predicts rates."""
        found = self.task.read(answers, self.y[rows], getattr(model, "classes_", None))
        if self.exposure is not None:
            found = found._replace(predicted=found.predicted * self.exposure[rows])
        if self.weights is not None:
            found = found._replace(weights=self.weights[rows])
        if len(self.y) * self.task.outputs > KEPT_PROBABILITIES:
            found = found._replace(probabilities=np.empty((len(rows), 0)))
        return found

    def scores(self, y: NDArray[Any], found: Predictions) -> dict[str, float]:
        return scores_of(self.task, y, found, [COST] if self.settings.cost else [])

    def scored(self, rows: Indices, folds: int = 1) -> Sample:
        """Return held-out rows as the tests see them."""
        by_period = self.times is not None and not self.settings.group
        clusters = pd.factorize(self.periods(rows) if by_period else self.clusters[rows])[0]
        weights, exposure = (a if a is None else a[rows] for a in (self.weights, self.exposure))
        return Sample(self.metric, self.y[rows], clusters, folds, weights, exposure)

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
        """Each row's place in a random order of the training rows, or of the test rows."""
        random, places = np.random.default_rng(derive_seed(self.settings.seed, "samples")), []
        for y in np.split(self.y, [self.training_rows]):
            order = random.permutation(len(y))
            if (strata := self.task.strata(y[order])) is not None:  # spread each evenly along it
                rank = pd.Series(strata).groupby(strata).cumcount().to_numpy()
                order = order[np.argsort(rank / np.bincount(strata)[strata], kind="stable")]
            places.append(np.argsort(order))
        return np.concatenate(places)
