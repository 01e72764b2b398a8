"""A saved model's held-out score, and whether new rows with a known target bear it out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from chalklab.arrays import Floats
from chalklab.data.wording import counted
from chalklab.evaluation.inference import LEVEL, Estimate, Sample, written_p
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.tasks import Task
from chalklab.spelling import spelling

MIN_ROWS = 10


def describe_promise(sample: Sample, found: Predictions) -> dict[str, Any]:
    """Return a model's `promised` score, if it has one. The standard error is that of the loss."""
    estimate = sample.estimates({0: found}).get(0)
    if estimate is None or np.isnan(estimate.mean):
        return {}
    low, high = sample.interval(estimate)
    promised = {
        "metric": sample.metric.name,
        "score": float(sample.metric.from_loss(estimate.mean)),
        "low": low,
        "high": high,
        "loss": estimate.mean,
        "standard_error": sample.standard_error(estimate),
        "rows": len(sample.y),
    }
    return {"promised": promised}


def score_new_rows(
    about: Mapping[str, Any],
    truth: Any,
    predicted: Any,
    probabilities: Any = None,
    classes: Any = None,
    weights: Floats | None = None,
) -> tuple[float, float | None, str]:
    """Return the deciding score, the p-value that it is as promised, and a sentence with both.

    `probabilities` has a column for each of `classes`, which are the model's own.
    """
    promised, scoring, truth = about["promised"], dict(about["scoring"]), np.asarray(truth)
    if scoring["classes"] is None:
        y = truth.astype(float)
        scoring |= {"floor": None, "ceiling": None}  # the predictions are within them already
    else:  # labels are matched as they are written, and an unknown one is a class of its own
        truth, predicted = (np.array([*map(spelling, each)]) for each in (truth, predicted))
        classes = None if classes is None else [*map(spelling, classes)]
        known = [*map(spelling, scoring["classes"])]
        scoring["classes"] = list(dict.fromkeys([*known, *np.unique(truth).tolist()]))
        y = np.array([*map({name: at for at, name in enumerate(scoring["classes"])}.get, truth)])
    task = Task.from_plain(scoring)
    metric = METRICS[promised["metric"]].at(task)
    found = task.read((predicted, probabilities), y, classes)
    found = found if weights is None else found._replace(weights=np.asarray(weights, float))
    sample = Sample(metric, y, np.arange(len(y)), 1, weights)
    estimate = sample.estimate(metric.losses(y, found))
    score = float(metric.from_loss(estimate.mean))

    was, low, high = (metric.written(promised[key]) for key in ("score", "low", "high"))
    promise = f"{was} was promised (95% interval {low} to {high})"
    if np.isnan(score):
        return score, None, f"The {metric.title} needs rows of both classes; {promise}."
    words = f"On {counted(len(y), 'new row')} the {metric.title} is {metric.written(score)}"
    lacks_class = metric.balances_classes and len(set(y.tolist())) < len(known)
    if len(y) < MIN_ROWS or lacks_class:
        why = "They lack a class, so" if lacks_class else "With so few rows,"
        return score, None, f"{words}; {promise}. {why} the two cannot be compared."
    p_value = _p_value(sample, estimate, promised)
    verdict = f"The difference could be chance ({written_p(p_value)})."
    if p_value < LEVEL:
        side = "worse" if estimate.mean > promised["loss"] else "better"
        verdict = f"That is {side} by more than chance ({written_p(p_value)})."
    return score, p_value, f"{words}; {promise}. {verdict}"


def _p_value(sample: Sample, new: Estimate, promised: Mapping[str, Any]) -> float:
    """Both scores are uncertain. A few new rows may lack the rare large losses of the old ones."""
    old, old_error, error = promised["loss"], promised["standard_error"], sample.standard_error(new)
    fewer = np.sqrt(promised["rows"] / len(sample.y))
    if sample.metric.is_rate or not (old > 0 and new.mean > 0):
        gap = new.mean - old
        if sample.metric.is_rate:  # a perfect score is uncertain by one row
            old_error = max(old_error, 1 / promised["rows"])
    else:
        gap, old_error, error = np.log(new.mean / old), old_error / old, error / new.mean
    spread = np.hypot(old_error, max(error, old_error * fewer))
    return float(2 * special.stdtr(len(sample.y) - 1, -abs(gap) / spread)) if spread else 1.0
