"""The blend: one more candidate, from the held-out answers that the others have given already.

It costs no further fit. A fold's weights and threshold come from the other folds, so the rows
that score the blend have not chosen it.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from chalklab.arrays import Indices
from chalklab.evaluation.cross_validation import CrossValidation, Tuned
from chalklab.evaluation.fitting import Candidate, Training
from chalklab.evaluation.inference import effective_sample_size
from chalklab.evaluation.inputs import Inputs
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.tasks import Classification
from chalklab.evaluation.two_classes import cheapest_threshold
from chalklab.models.balancing import BalancedClassifier, unwrapped
from chalklab.models.blend import BlendClassifier, BlendRegressor

BLEND = "blend"
STEPS = 10  # into which the grid of weights divides the whole
WEIGHING_ROWS = 20_000


def with_blend(validation: CrossValidation) -> CrossValidation:
    """Add the blend of the candidates that ask to be in it, if there are two or more."""
    problem = validation.problem
    names = [name for name, each in validation.candidates.items() if each.in_blend]
    # A test set only scores, so there everything is learnt from the inner folds.
    learning = validation.within_training() if problem.has_test else validation
    answers = [each.predictions.get(name) for each in (validation, learning) for name in names]
    if len(names) < 2 or not all(each and _can_be_mixed(validation, each) for each in answers):
        return validation

    blending = _Blending(learning, names)
    by_fold = [blending.without_fold(at) for at in range(len(learning.folds))]
    held_out = _answers(learning, names, by_fold)
    final = blending.from_rows(np.arange(len(learning.rows)))
    choices = [Tuned(each) for each in by_fold]
    if problem.has_test:
        choices, held_out = [Tuned(final, held_out)], _answers(validation, names, [final])
    weights = dict(zip(names, final.estimator.weights, strict=True))
    return replace(
        validation,
        candidates=validation.candidates | {BLEND: final},
        choices=[old | {BLEND: new} for old, new in zip(validation.choices, choices, strict=True)],
        predictions=validation.predictions | {BLEND: held_out},
        models=validation.models | {BLEND: (_fitted(validation, names, final), weights)},
    )


def _can_be_mixed(validation: CrossValidation, found: Predictions) -> bool:
    return not validation.problem.task.classifies or found.probabilities.shape[1] > 0


class _Blending:
    """Learns blends from any part of a validation's scored rows, given by their positions."""

    def __init__(self, validation: CrossValidation, names: list[str]) -> None:
        self.validation, self.problem, self.names = validation, validation.problem, names
        self.parts = [validation.predictions[name] for name in names]
        self.folds = validation.fold_numbers
        steps = product(range(STEPS + 1), repeat=len(names))
        self.grid = np.array([each for each in steps if sum(each) == STEPS]) / STEPS
        sampled = self.problem.sampled(validation.rows, WEIGHING_ROWS)
        self.weighed = np.arange(len(self.folds))[sampled]
        # A proper score reads only the prediction, or the probability of the truth.
        few = [each.take(self.weighed) for each in self.parts]
        few = [each._replace(probabilities=each.probabilities[:, :0]) for each in few]
        metric, y = validation.sample.proper.metric, validation.y[self.weighed]
        self.losses = np.array([metric.losses(y, _mixed(few, each)) for each in self.grid])

    def without_fold(self, at: int) -> Candidate:
        """Along time, only the earlier folds may be learnt from."""
        others = self.folds != at if self.problem.times is None else self.folds < at
        return self.from_rows(np.flatnonzero(others))

    def from_rows(self, rows: Indices) -> Candidate:
        problem, task, weights = self.problem, self.problem.task, self._weights(rows)
        models = [self._unfitted(name) for name in self.names]
        estimator = (
            BlendClassifier(models, weights)
            if task.classifies
            else BlendRegressor(models, weights, (task.floor, task.ceiling))
        )
        encoding = Inputs(problem).table
        blend = Candidate(BLEND, "the blend", estimator, encoding, input="table", readable=False)
        blend = blend.adapted(problem)
        if blend.threshold and task.costs and len(rows):
            found = _mixed(self.parts, weights).take(rows)
            cut = cheapest_threshold(self.validation.y[rows], found, task.costs)
            return replace(blend, threshold=(blend.threshold[0], cut))
        return blend

    def _weights(self, rows: Indices) -> list[float]:
        """Average the grid by its likelihood, which stays near equal weights if rows are few."""
        known = np.isin(self.weighed, rows)
        log_likelihoods = np.zeros(len(self.grid))
        if known.any():
            row_weights = self.parts[0].weights[self.weighed[known]]
            losses = np.average(self.losses[:, known], axis=1, weights=row_weights)
            if not self.problem.task.classifies:  # the scale of the noise is unknown
                losses = np.log(losses + 1e-300) / 2
            log_likelihoods = -effective_sample_size(row_weights) * losses
        weights = (softmax(log_likelihoods) @ self.grid).round(2)
        weights[weights.argmax()] += 1 - weights.sum()
        return weights.round(2).tolist()

    def _unfitted(self, name: str) -> Pipeline:
        member = self.validation.choices[-1][name].candidate
        model = replace(member, balanced=False, threshold=None).build(member.grid[0])
        return Pipeline([("encode", clone(member.encoding.encoder)), ("model", model)])


def _mixed(parts: list[Predictions], weights: Any) -> Predictions:
    """Return the weighted mean of the answers. For classes, `predicted` is still to be decided."""

    def mean(field: str) -> Any:
        return sum(w * getattr(part, field) for w, part in zip(weights, parts, strict=True))

    fields = ("predicted", "of_truth", "probabilities")
    return parts[0]._replace(**{field: mean(field) for field in fields})


def _answers(validation: CrossValidation, names: list[str], blends: list[Candidate]) -> Predictions:
    """Return what each fold's blend answers for that fold's held-out rows."""
    problem, found = validation.problem, []
    for at, (fold, blend) in enumerate(zip(validation.folds, blends, strict=True)):
        parts = [validation.predictions[n].take(validation.fold_numbers == at) for n in names]
        mixed = _mixed(parts, blend.estimator.weights)
        if isinstance(problem.task, Classification):
            rule = _decision_rule(validation, blend, fold.train)
            p = mixed.probabilities[:, problem.task.encode(rule.classes_)]
            is_balanced = isinstance(rule, BalancedClassifier)
            labels = rule.decide(p) if is_balanced else rule.classes_[p.argmax(axis=1)]
            mixed = problem.predictions(fold.test, rule, (labels, p))
        found.append(mixed)
    return Predictions.joined(found)


def _decision_rule(validation: CrossValidation, blend: Candidate, rows: Indices) -> Any:
    """Fit the blend's balancing or threshold, which needs only the classes, around a constant."""
    problem = validation.problem
    constant = replace(blend, estimator=problem.task.baseline())
    return Training(problem, rows, None, np.zeros((len(rows), 1))).fit(constant, {})


def _fitted(validation: CrossValidation, names: list[str], blend: Candidate) -> Pipeline:
    """Put the blend together from its members' final fits."""
    problem, members = validation.problem, []
    for name in names:
        encoder, model = (step for _, step in validation.models[name][0].steps)
        members.append(Pipeline([("encode", encoder), ("model", unwrapped(model))]))
    model = clone(blend.estimator).with_fitted(members)
    if blend.threshold or blend.balanced:
        wrapper = _decision_rule(validation, blend, problem.training)
        wrapper.model, wrapper.model_ = blend.estimator, model
        del wrapper.n_features_in_
        model = wrapper
    return Training.of(problem, blend.encoding, problem.training[:1]).pipeline(model)
