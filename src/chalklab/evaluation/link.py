"""Is there a link between the columns and the target? Two permutation tests ask just that.

Both set the target beside shuffles of it, which keep what its rows share by cluster or time:

- The table's test measures how much of the target ridge regressions explain. It has the F-test's
  power, without its assumptions.
- A model's own test measures how well its held-out answers follow the target, so it finds whatever
  link that model can learn, even one too weak to change a predicted class.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import special

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Training
from chalklab.evaluation.inference import Link
from chalklab.evaluation.inputs import Inputs
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE
from chalklab.features.roles import class_indicators
from chalklab.models.balancing import MIN_ROWS
from chalklab.seeds import derive_seed

CERTAIN = 1e-5  # a p-value that needs no further test
SHUFFLES, MIN_SHUFFLES = 999, 199
SHUFFLED_CELLS, BATCH_CELLS = 20_000_000, 1_000_000
TARGET_CELLS, TABLE_CELLS = 200_000, 10_000_000  # beyond these, the tests take a sample of rows


def links_of(validation: CrossValidation) -> dict[str, Link]:
    """Test each model but the baseline."""
    sample, estimates = validation.sample, validation.estimates
    bar = sample.to_beat(estimates.pop(BASELINE))
    gains = {name: sample.p_value(each, bar) for name, each in estimates.items()}
    proper = {name: each.proper for name, each in validation.contenders.items() if each.proper}
    ahead = {name for name, each in proper.items() if each.is_below(proper[BASELINE])}
    # A clear gain is evidence too, and spares the shuffling.
    p_own = gains | _p_answers(validation, [name for name, p in gains.items() if p > CERTAIN])
    p_own = {name: min(p, gains[name]) for name, p in p_own.items()}
    p_table = 1.0
    if min(p_own.values(), default=0) > CERTAIN:
        with suppress(ChalklabError):  # too wide to encode
            p_table = _p_table(validation.problem)
    return {name: Link(p, p_table, name in ahead) for name, p in p_own.items()}


def _p_answers(validation: CrossValidation, names: list[str]) -> dict[str, float]:
    if not names:
        return {}
    problem = validation.problem
    chosen = problem.sampled(validation.rows, _max_rows(problem))
    rows, folds = validation.rows[chosen], validation.fold_numbers[chosen]
    answers = [_answers(problem, validation.predictions[name]) for name in names]
    if problem.exposure is not None:  # which the baseline knows too, so only the rates can tell
        rates = [each / problem.exposure[validation.rows, None] for each in answers]
        answers = [each.astype(np.float32) for each in rates]  # or rounding would rank equal ones
    # Each fold has a model of its own, so answers compare only within a fold.
    scores = np.array([_centred(_normal_scores(a[chosen]), folds).ravel() for a in answers])
    agreement = np.vstack(
        [batch.reshape(len(batch), -1) @ scores.T for batch in _shuffles(problem, rows)]
    )
    # Where two folds train each other's models, a chance likeness between them counts twice.
    overlap = 1 if problem.has_test or problem.times is not None else 2
    p_values = special.ndtr(-_normal_deviate(agreement[0], agreement[1:]) / np.sqrt(overlap))
    return dict(zip(names, p_values.tolist(), strict=True))


def _p_table(problem: Problem) -> float:
    inputs = Inputs(problem)
    rows = problem.sample(problem.training, min(_max_rows(problem), TABLE_CELLS // inputs.width))
    training = Training.of(problem, inputs.dense, rows)
    axes, sizes, _ = np.linalg.svd(training.X - training.X.mean(axis=0), full_matrices=False)
    if not (kept := sizes > 1e-8 * sizes.max(initial=0)).any():
        return 1.0
    axes, spreads = axes[:, kept], sizes[kept] ** 2
    # No penalty, as in the F-test; a middling one; and a heavy one, which suits wide tables.
    shrinkage = spreads[:, None] / (spreads[:, None] + spreads.mean() * np.array([0, 1, 100]))
    explained = np.vstack(
        [
            np.square(np.tensordot(batch, axes, (1, 0))).sum(axis=1) @ shrinkage
            for batch in _shuffles(problem, training.rows)
        ]
    )
    largest = _standardised(explained, explained).max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-9))


def _shuffles(problem: Problem, rows: Indices) -> Iterator[Floats]:
    """Yield the target and then its shuffles, in batches of shape (shuffles, rows, columns).

    Clusters of like size trade their means, and each one's deviations from its mean keep or
    change their sign together. For lone rows that is a plain permutation. Along time the clusters
    are periods, whose means are left out: any two series that drift seem linked through them.
    Rows of uneven weights or exposures are not exchangeable, so they only change sign.
    """
    target, is_timed = _target(problem, rows), problem.times is not None
    clusters = pd.factorize(problem.periods(rows) if is_timed else problem.clusters[rows])[0]
    means = pd.DataFrame(target).groupby(clusters).mean().to_numpy()
    if problem.takes_weights and not is_timed:
        means = np.zeros_like(means)
    deviations = target - means[clusters]
    means = np.zeros_like(means) if is_timed else means
    yield (means[clusters] + deviations)[None]

    random = np.random.default_rng(derive_seed(problem.settings.seed, "shuffles"))
    bands = np.log2(np.bincount(clusters)).astype(int)
    total = int(np.clip(SHUFFLED_CELLS // target.size, MIN_SHUFFLES, SHUFFLES))
    step = max(BATCH_CELLS // target.size, 1)
    for done in range(0, total, step):
        partners = np.tile(np.arange(len(means)), (min(step, total - done), 1))
        for band in np.unique(bands):
            partners[:, bands == band] = random.permuted(partners[:, bands == band], axis=1)
        if len(means) == len(rows) and not problem.takes_weights:
            yield means[partners]
        else:
            signs = random.choice([-1.0, 1.0], partners.shape)
            yield means[partners[:, clusters]] + signs[:, clusters, None] * deviations


def _max_rows(problem: Problem) -> int:
    return TARGET_CELLS // max(problem.task.outputs - 1, 1)


def _target(problem: Problem, rows: Indices) -> Floats:
    """Return the numbers' normal scores, or a column for each class, centred and weighted.

    Under an exposure it is each row's excess over the common rate.
    """
    y, weights = problem.rates(rows)
    weights = weights / weights.mean()
    if problem.task.classifies:
        columns = class_indicators(problem.y[rows], problem.task.outputs)
        columns = columns / np.sqrt(columns.sum(axis=0).clip(MIN_ROWS))
    elif problem.exposure is not None:
        columns = y[:, None] / (y.mean() or 1)
    else:
        columns = _normal_scores(y[:, None])
    return weights[:, None] * (columns - np.average(columns, axis=0, weights=weights))


def _answers(problem: Problem, found: Predictions) -> Floats:
    """Return a model's answers, with a column for each of the target's."""
    if not problem.task.classifies:
        return found.predicted[:, None]
    if not found.probabilities.size:
        return class_indicators(found.predicted, len(problem.classes))
    return found.probabilities[:, int(len(problem.classes) == 2) :]


def _normal_scores(values: Floats) -> Floats:
    """Replace each column by its ranks' normal quantiles, so that no outlier has a large say."""
    ranks = pd.DataFrame(values, dtype=float).rank().to_numpy()
    scores = special.ndtri((ranks - 0.5) / len(ranks))
    return scores - scores.mean(axis=0)


def _centred(values: Floats, groups: Indices) -> Floats:
    return values - pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()


def _standardised(values: Floats, among: Floats) -> Floats:
    """A column that varies only by rounding becomes 0."""
    spread = among.std(axis=0)
    varies = spread > 1e-9 * (1 + np.abs(among).max(axis=0))
    return (values - among.mean(axis=0)) / np.where(varies, spread, np.inf)


def _normal_deviate(observed: Floats, shuffled: Floats) -> Floats:
    """Return how far out `observed` lies, further than the shuffles themselves can reach.

    Rare classes skew them, so they are taken as gamma-distributed (Wilson and Hilferty's form).
    """
    skew = np.mean(_standardised(shuffled, shuffled) ** 3, axis=0).clip(1e-3)
    return 6 / skew * (np.cbrt(1 + skew * _standardised(observed, shuffled) / 2) - 1) + skew / 6
