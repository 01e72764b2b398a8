"""Which columns a model's held-out score rests on, and the alarm when that score is too good."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chalklab.arrays import Floats, Indices
from chalklab.data.wording import listed
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Training
from chalklab.evaluation.metrics import METRICS, Metric
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE
from chalklab.features.roles import TEXT
from chalklab.features.selection import take_cells
from chalklab.models.base import predict_with_probabilities
from chalklab.seeds import derive_seed

TRAINING_ROWS = 20_000
SHUFFLES, PARTS = 60, 4  # blocks of columns to shuffle in a round, and the parts of a block
MIN_ROWS, MAX_ROWS, ROUND_ROWS = 100, 2_000, 30_000  # to predict for a shuffle, and for all
BATCH_CELLS = 2_000_000
# Near-perfect: this fraction of the baseline's loss, or less.
PERFECT_SQUARES, PERFECT_ERRORS = 1e-3, 1e-2
MIN_ERRORS = 30  # that the baseline makes, or a perfect score is no surprise


class Importance(NamedTuple):
    """The rise in the mean loss when a column is shuffled, by column, the largest first."""

    rises: pd.Series
    margins: pd.Series  # half of each rise's 95% interval
    usual: float  # the mean loss with nothing shuffled
    rows: int
    metric: Metric


def permutation_importance(validation: CrossValidation, name: str, metric: Metric) -> Importance:
    """Shuffle each column in the held-out rows of the last fold, or two if that has few.

    A wide table is shuffled in blocks of columns, and only the blocks that matter most are split
    further. So the cost grows with the logarithm of the width, and at most 60 columns get a value.
    """
    problem = validation.problem
    blocks = _split(np.array(list(problem.roles), dtype=object), SHUFFLES)
    most = min(ROUND_ROWS // len(blocks), BATCH_CELLS // 4 // len(problem.roles))
    most = int(np.clip(most, MIN_ROWS, MAX_ROWS))
    refits = [_Refit.of(validation, name, at, most) for at in last_folds(validation, MIN_ROWS)]
    rows = np.concatenate([each.rows for each in refits])
    y = problem.y[rows]
    weights = metric.weights(y, problem.weights_of(rows))

    def losses(blocks: Sequence[Any]) -> Floats:
        by_block = zip(*(each.shuffled(blocks) for each in refits), strict=True)
        return np.array([metric.losses(y, Predictions.joined(parts)) for parts in by_block])

    while True:
        usual, *shuffled = losses([[], *blocks])
        changes = np.array(shuffled) - usual
        order = np.argsort(-changes @ weights, kind="stable")
        if all(len(block) == 1 for block in blocks):
            break
        blocks = [part for at in order[: SHUFFLES // PARTS] for part in _split(blocks[at], PARTS)]

    rises = changes @ weights
    deviations = pd.DataFrame(((changes - rises[:, None]) * weights).T)
    by_cluster = deviations.groupby(problem.clusters[rows]).sum().to_numpy()
    freedom = max(len(by_cluster) - 1, 1)
    errors = np.sqrt(np.square(by_cluster).sum(axis=0) * (1 + 1 / freedom))
    names = [blocks[at][0] for at in order]
    return Importance(
        pd.Series(rises[order], names),
        pd.Series(stdtrit(freedom, 0.975) * errors[order], names),
        float(usual @ weights),
        len(np.unique(rows)),
        metric,
    )


def last_folds(validation: CrossValidation, enough: int) -> range:
    """Return the place of the last fold, and of the one before if it holds out too few rows."""
    count = len(validation.folds)
    return range(max(count - 1 - (len(validation.folds[-1].test) < enough), 0), count)


def _split(columns: Any, parts: int) -> list[Any]:
    return np.array_split(columns, min(parts, len(columns)))


class _Refit(NamedTuple):
    """A fold's model, fitted again with the setting that it had there, and rows to try it on."""

    training: Training
    model: Any
    rows: Indices
    donors: Indices  # for each row, another whose cells it takes

    @classmethod
    def of(cls, validation: CrossValidation, name: str, at: int, most: int) -> "_Refit":
        problem, fold = validation.problem, validation.folds[at]
        candidate = validation.choices[at][name].candidate
        rows = problem.sample(fold.train, TRAINING_ROWS)
        training = Training.of(problem, candidate.encoding, rows)
        rows = problem.sample(fold.test, most)
        rows = np.tile(rows, np.clip(min(most, 2 * MIN_ROWS) // len(rows), 1, 10))
        random = np.random.default_rng(derive_seed(problem.settings.seed, "importance"))
        return cls(training, training.fit_first(candidate)[0], rows, random.permutation(rows))

    def shuffled(self, blocks: Sequence[Any]) -> list[Predictions]:
        """Return the answers with each block of columns shuffled, from few calls of the model."""
        problem, size = self.training.problem, len(self.rows)
        both = problem.table.iloc[np.r_[self.rows, self.donors]]
        width = max(both.shape[1], self.training.X.size // len(self.training.rows))
        step, found = max(BATCH_CELLS // (size * width), 1), list[Predictions]()
        for start in range(0, len(blocks), step):
            batch = blocks[start : start + step]
            own = np.arange(size)[:, None]  # a row's donor is `size` rows further down
            sources = np.vstack([own + size * both.columns.isin(block) for block in batch])
            X = self.training.encoder.transform(take_cells(both, sources))
            answers = predict_with_probabilities(self.model, X)
            whole = problem.predictions(np.tile(self.rows, len(batch)), self.model, answers)
            found += map(Predictions, *(np.split(each, len(batch)) for each in whole))
        return found


def warn_if_too_good(validation: CrossValidation, name: str) -> None:
    """Warn of a near-perfect score, and name the columns behind it as a leak."""
    problem, findings = validation.problem, validation.problem.findings
    classifies = problem.task.classifies
    metric = METRICS["accuracy" if classifies else "rmse"]
    ours, theirs = (
        metric.mean_loss(validation.y, validation.predictions[each]) for each in (name, BASELINE)
    )
    if ours >= theirs * (PERFECT_ERRORS if classifies else PERFECT_SQUARES):
        return
    if classifies and theirs * len(validation.y) < MIN_ERRORS:
        return
    behind: list[str] = []
    with suppress(Exception):  # anyone's estimator may refuse shuffled rows; the alarm still sounds
        rises = permutation_importance(validation, name, metric).rises
        least = 0.1 * rises.iloc[0] if classifies else PERFECT_SQUARES * theirs
        behind = list(rises.index[(rises >= least) & (rises > 0)])
    if set(behind) & set(findings.leaks) - set(findings.left_out):
        return  # the guards have said so already
    findings.leaks += [column for column in behind if problem.roles[column] != TEXT]
    source = f" It comes from {listed(map(repr, behind))}." if behind else ""
    findings.warnings.append(
        f"Possible leak: the score is almost perfect.{source} If {problem.settings.target!r} is "
        "worked out from what the model sees, or that is not known at the time of predicting, the "
        "scores mean nothing: leave such columns out with --drop."
    )
