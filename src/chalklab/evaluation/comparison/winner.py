"""Which model wins: the best deciding score, unless its lead is tiny or rests on rare classes."""

import math
from collections.abc import Collection
from typing import NamedTuple

from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.inference import LEVEL, by_score
from chalklab.evaluation.metrics import METRICS, PROPER, Metric
from chalklab.evaluation.settings import BASELINE

TIE = 0.16  # the one-sided p-value of a lead of one standard error


class Winner(NamedTuple):
    name: str
    reason: str = ""  # why it is not the model with the best score


def choose_winner(validation: CrossValidation, among: Collection[str] | None = None) -> Winner:
    found = validation.predictions
    if not (names := [name for name in found if among is None or name in among]):
        return Winner(BASELINE)
    sample = validation.sample
    estimates, proper = validation.estimates, METRICS[PROPER[sample.metric.task]]
    ranking = by_score({name: estimates[name] for name in names})

    def loss(metric: Metric, name: str) -> float:
        value = metric.mean_loss(sample.y, found[name])
        return math.inf if math.isnan(value) else float(f"{value:.10g}")

    eligible = ranking
    if sample.metric.balances_classes and sample.y.max() > 1:
        # Lucky hits on the rare ends of a rating can lift a model that is useless elsewhere.
        sound = [
            name
            for name in ranking
            if any(loss(m, name) <= loss(m, BASELINE) for m in (METRICS["accuracy"], proper))
        ]
        gain = sample.p_value(estimates[ranking[0]], sample.to_beat(estimates[BASELINE]))
        if set(sound) - {BASELINE} or gain * len(ranking) >= LEVEL:
            eligible = sound or ranking
    leader = estimates[eligible[0]]
    tied = [name for name in eligible if sample.p_value(leader, estimates[name]) > TIE]
    best = min(tied, key=lambda name: loss(proper, name))

    if ranking[0] == BASELINE or not estimates[ranking[0]].is_below(estimates[best]):
        return Winner(best)
    leads = f"In {sample.metric.title}, {validation.candidates[ranking[0]].title} leads"
    if ranking[0] not in eligible:
        flaw = "it is less accurate than the baseline, with no better log loss to make up for it"
        return Winner(best, f"{leads}, but {flaw}.")
    return Winner(
        best, f"{leads} by less than a standard error, so the better {proper.title} wins."
    )
