"""Which columns a model's held-out score rests on, and the alarm when that score is too good."""

import numpy as np
import pandas as pd

from chalklab.data.wording import listed
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Training, as_predictions
from chalklab.evaluation.metrics import METRICS, Metric
from chalklab.evaluation.settings import BASELINE
from chalklab.features.roles import TEXT
from chalklab.models.base import predict_with_probabilities
from chalklab.seeds import derive_seed

SHUFFLED_ROWS = 1_000  # in all, for each column
TRAINING_ROWS = 20_000
MOST_COLUMNS = 200
# Near-perfect: this share of the baseline's loss, or less.
PERFECT_SQUARES, PERFECT_ERRORS = 1e-3, 1e-2
FEWEST_ERRORS = 30  # that the baseline makes, or a perfect score is no surprise


def permutation_importance(validation: CrossValidation, name: str, metric: Metric) -> pd.Series:
    """Return how much the mean held-out loss rises when each column is shuffled, largest first.

    The model is refitted on the last fold's training rows, with the setting that it had there.
    """
    problem, fold = validation.problem, validation.folds[-1]
    candidate = validation.choices[-1][name].candidate
    training = Training.of(problem, candidate.encoding, problem.sample(fold.train, TRAINING_ROWS))
    model, _ = training.fit_first(candidate)
    rows = problem.sample(fold.test, SHUFFLED_ROWS)
    rows = np.tile(rows, min(SHUFFLED_ROWS // len(rows), 10))  # few rows are shuffled many ways
    table = problem.table.iloc[rows]
    order = np.random.default_rng(derive_seed(problem.settings.seed, "importance")).permutation(
        len(rows)
    )

    def loss(table: pd.DataFrame) -> float:
        answers = predict_with_probabilities(model, training.encoder.transform(table))
        return metric.mean_loss(problem.y[rows], as_predictions(problem, rows, model, *answers))

    usual = loss(table)
    rises = {
        column: loss(table.assign(**{column: table[column].array[order]})) - usual
        for column in problem.roles
    }
    return pd.Series(rises).sort_values(ascending=False, kind="stable")


def raise_alarm(validation: CrossValidation, name: str) -> None:
    """Warn of a near-perfect score, and name the columns behind it as a leak."""
    problem, findings = validation.problem, validation.problem.findings
    classifies = problem.classes is not None
    metric = METRICS["accuracy" if classifies else "rmse"]
    ours, theirs = (
        metric.mean_loss(validation.y, validation.predictions[each]) for each in (name, BASELINE)
    )
    if ours >= theirs * (PERFECT_ERRORS if classifies else PERFECT_SQUARES):
        return
    if classifies and theirs * len(validation.y) < FEWEST_ERRORS:
        return
    behind: list[str] = []
    if len(problem.roles) <= MOST_COLUMNS:
        rises = permutation_importance(validation, name, metric)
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
