"""The one rule for "best": among a grid's settings, a sweep's points and a comparison's models.

The lowest held-out loss leads. Those within a standard error of it tie, since choosing among them
by that loss would be choosing by noise. The tie goes to the best proper score, such as log loss, or
to a preferred contender that ties in that too. A contender with a flaw is passed over.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeVar

from chalklab.evaluation.inference import LEVEL, Estimate, Sample
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE
from chalklab.models.tuning import ranked

Key = TypeVar("Key")

TIE = 0.16  # the one-sided p-value of a lead of one standard error
TOTAL_ERROR = 0.05  # that predictions may add up to, beyond the sampling error


class Contender(NamedTuple):
    deciding: Estimate
    proper: Estimate | None  # a model without probabilities has none
    flaw: str = ""  # why a good score should not make it the winner


class Best(NamedTuple):
    key: Any
    leader: Any  # by the deciding score alone
    reason: str = ""  # why the leader is not the best, as the end of "It leads…"


def contenders(sample: Sample, found: Mapping[Key, Predictions]) -> dict[Key, Contender]:
    """Sum up the held-out answers of each that the deciding metric can score."""
    deciding = sample.estimates(found)
    proper = deciding if sample.proper is sample else sample.proper.estimates(found)
    return {
        key: Contender(each, proper.get(key), "" if key == BASELINE else _flaw(sample, found[key]))
        for key, each in deciding.items()
    }


def by_score(among: Mapping[Key, Contender]) -> list[Key]:
    return ranked({key: each.deciding.mean for key, each in among.items()})


def choose_best(
    sample: Sample, among: Mapping[Any, Contender], preferred: Collection[Key] = ()
) -> Best:
    """Of contenders that are equal in every way, the first wins."""
    ranking = by_score(among)
    first, eligible = among[ranking[0]], [key for key in ranking if not among[key].flaw]
    if not set(eligible) - {BASELINE}:  # a flaw that all models share matters only if they are weak
        is_strong = sample.p_value(first.deciding, sample.best_constant) * len(ranking) < LEVEL
        eligible = ranking if is_strong or not eligible else eligible
    lead = among[eligible[0]].deciding
    tied = [key for key in eligible if sample.p_value(lead, among[key].deciding) > TIE]
    proper = {key: each for key in tied if (each := among[key].proper)}
    best = ranked({key: proper[key].mean if key in proper else math.inf for key in tied})[0]
    why = f"so the better {sample.proper.metric.title} wins"

    def ties_with_best(key: Any) -> bool:
        return key in proper and sample.proper.p_value(proper[best], proper[key]) > TIE

    if best not in (*preferred, BASELINE) and (keys := list(filter(ties_with_best, preferred))):
        best, why = keys[0], "so the model that does well on most tables wins the tie"
    baseline = among.get(BASELINE)
    if baseline and baseline.deciding.is_below(among[best].deciding) and ties_with_best(BASELINE):
        best, why = BASELINE, "so the baseline wins the tie"

    if ranking[0] == BASELINE or not first.deciding.is_below(among[best].deciding):
        return Best(best, ranking[0])
    if ranking[0] not in eligible:
        return Best(best, ranking[0], f", but {first.flaw}")
    return Best(best, ranking[0], f" by less than a standard error, {why}")


def _flaw(sample: Sample, found: Predictions) -> str:
    task = sample.metric.task
    if sample.metric.balances_classes and task.outputs > 2:
        # Lucky hits on the rare ends of a rating can lift a model that is useless elsewhere.
        plain = [sample.under("accuracy"), sample.proper]
        scores = [(each.estimates({0: found}).get(0), each.best_constant) for each in plain]
        if all(ours is None or bar.is_below(ours) for ours, bar in scores):
            return (
                "it is less accurate than the baseline, with no better log loss to make up for it"
            )
    must_add_up = task.is_skewed and task.metric != "mae"
    if must_add_up and (totals := sample.totals(found)).is_off(TOTAL_ERROR):
        return f"its predictions add up to {totals.predicted / totals.actual:.0%} of the true total"
    return ""
