"""Which model wins: the one with the best deciding score, but for two rules about classifiers."""

import math
from typing import NamedTuple

from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.inference import LEVEL, Estimate
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.settings import BASELINE

TIE = 0.16  # the one-sided p-value of a lead of one standard error


class Winner(NamedTuple):
    name: str
    reason: str = ""  # why it is not the model with the best score


def by_score(estimates: dict[str, Estimate]) -> list[str]:
    return sorted(estimates, key=lambda name: float(f"{estimates[name].mean:.10g}"))


def choose_winner(validation: CrossValidation) -> Winner:
    sample, found = validation.sample, validation.predictions
    estimates = sample.estimates(found)
    ranking = by_score(estimates)
    if validation.problem.classes is None:
        return Winner(ranking[0])

    def loss(metric: str, name: str) -> float:
        value = METRICS[metric].mean_loss(sample.y, found[name])
        return math.inf if math.isnan(value) else float(f"{value:.10g}")

    eligible = ranking
    if sample.metric.balances_classes and len(validation.problem.classes) > 2:
        # Lucky hits on the rare ends of a rating can lift a model that is useless elsewhere.
        sound = [
            name
            for name in ranking
            if any(loss(each, name) <= loss(each, BASELINE) for each in ("accuracy", "log_loss"))
        ]
        gain = sample.p_value(estimates[ranking[0]], sample.to_beat(estimates[BASELINE]))
        if sound != [BASELINE] or gain * len(ranking) >= LEVEL:
            eligible = sound
    leader = estimates[eligible[0]]
    tied = [name for name in eligible if sample.p_value(leader, estimates[name]) > TIE]
    best = min(tied, key=lambda name: loss("log_loss", name))

    top, title = validation.candidates[ranking[0]].title, sample.metric.title
    if ranking[0] not in eligible:
        flaw = "neither its accuracy nor its probabilities are as good as the baseline's"
        return Winner(best, f"In {title}, {top} leads, but {flaw}.")
    if by_score({name: estimates[name] for name in (best, ranking[0])})[0] == best:
        return Winner(best)
    return Winner(
        best, f"In {title}, {top} leads by less than a standard error, so the better log loss wins."
    )
