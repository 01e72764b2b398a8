"""What the models have learnt: terms, telling words and decision regions.

These describe the training rows, and no score comes from them.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chalklab.evaluation.comparison.details import Regions, Terms
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.problem import Problem
from chalklab.features.roles import NUMBER, TEXT, as_numbers
from chalklab.models.additive_base import AdditiveModel
from chalklab.models.additive_effects import Effect, EffectAxis
from chalklab.models.balancing import unwrapped
from chalklab.models.base import Estimator
from chalklab.models.glm import GeneralisedLinearModel
from chalklab.prediction.words import telling_words

SHOWN_WORDS = 10
PLANE_ROWS, PLANE_CLASSES, PLANE_VALUES = 1_500, 6, 10


def terms(problem: Problem, model: Any) -> Terms | None:
    """Return the terms of an additive model."""
    model = unwrapped(model)
    if not isinstance(model, AdditiveModel):
        return None
    flags = {name for name, dtype in problem.table.dtypes.items() if dtype.kind == "b"}
    costs = problem.task.costs
    by_name: dict[str, list[Effect]] = {}
    for term in model.terms():
        if costs and costs.positive == 0:  # the terms are the second class's
            term = _negated(term)
        scales = tuple(_as_answers(each) if each.name in flags else each for each in term.scales)
        by_name.setdefault(term.name, []).append(replace(term, scales=scales))
    return Terms(list(by_name.values()), model.scale_) if by_name else None


def _as_answers(scale: EffectAxis) -> EffectAxis:
    return replace(scale, values=[{0: "no", 1: "yes"}.get(each, each) for each in scale.values])


def _negated(term: Effect) -> Effect:
    gap = term.missing and (-term.missing[0], -term.missing[2], -term.missing[1])
    return replace(term, effect=-term.effect, low=-term.high, high=-term.low, missing=gap)


def words(
    validation: CrossValidation, ranked: list[str], fitted: dict[str, Any]
) -> tuple[str, list[tuple[str, str]]]:
    """Return the title of the best model that weighs words, and its most telling ones."""
    problem = validation.problem
    weighing = [
        name
        for name in ranked
        if validation.candidates[name].input in ("sparse", "words", "text")
        and isinstance(validation.candidates[name].estimator, Estimator)
    ]
    if TEXT not in problem.roles.values() or not weighing:
        return "", []
    pipeline, candidate = fitted[weighing[0]], validation.candidates[weighing[0]]
    features = [] if candidate.input == "text" else pipeline["encode"].features()
    others = {feature for column, feature in features if problem.roles[column] != TEXT}
    if features and len(others) == len(features):
        return "", []
    if not problem.task.classifies:
        model = pipeline["model"]
        weights = model.coef_ if isinstance(model, GeneralisedLinearModel) else model.params_[1:]
        rising = [(features[place][1], weights[place]) for place in weights.argsort(kind="stable")]
        leading = {
            "higher": [pair for pair in reversed(rising) if pair[1] > 0],
            "lower": [pair for pair in rising if pair[1] < 0],
        }
    else:
        leading = telling_words(pipeline, SHOWN_WORDS + len(others))
    return candidate.title, [
        (str(label), ", ".join([word for word, _ in pairs if word not in others][:SHOWN_WORDS]))
        for label, pairs in leading.items()
    ]


def regions(validation: CrossValidation, name: str, leading: list[str]) -> Regions | None:
    """Refit a classifier on its two leading columns, if both are measurements."""
    problem, candidate = validation.problem, validation.choices[-1][name].candidate
    if not 2 <= len(problem.classes) <= PLANE_CLASSES:
        return None
    axes = leading[:2]
    if candidate.input == "table" or any(problem.roles[each] != NUMBER for each in axes):
        return None
    rows = problem.sample(problem.training, PLANE_ROWS)
    points = as_numbers(problem.table[axes].iloc[rows])
    is_whole = ~np.isnan(points).any(axis=1)
    points, labels = points[is_whole], problem.targets(rows[is_whole])
    if min(len(set(each)) for each in points.T) < PLANE_VALUES:
        return None
    model = make_pipeline(StandardScaler(), candidate.build(candidate.grid[0]))
    try:
        model.fit(points, labels)
    except ValueError:  # its settings need more rows or columns
        return None
    return Regions(model.predict, points, labels, axes)
