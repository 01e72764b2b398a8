"""From held-out answers to a ranking, its tests, and a verdict in plain words."""

from itertools import combinations

import numpy as np
import pandas as pd

from chalklab.data.wording import counted, listed
from chalklab.evaluation.comparison.folds import describe_folds
from chalklab.evaluation.comparison.inference import (
    LEVEL,
    Design,
    Estimate,
    as_score,
    holm,
)
from chalklab.evaluation.comparison.results import BASELINE, Standing, Verdict
from chalklab.evaluation.comparison.score_text import TITLES, written
from chalklab.evaluation.comparison.settings import TEMPERED
from chalklab.evaluation.comparison.training import Answers
from chalklab.evaluation.comparison.validation import Validation
from chalklab.evaluation.scores import score

PERIODS = 20  # neighbours in time err alike, so each stretch of time counts once
FEW_CASES = 50


def judge(validation: Validation) -> Verdict:
    design = _design(validation)
    estimates = {
        name: design.estimate(answers.losses(design.metric, design.y))
        for name, answers in validation.answers.items()
    }
    standings = {
        name: Standing(
            name,
            validation.candidate(name).title,
            _scores(validation, validation.answers[name], design),
            design.interval(estimates[name]),
        )
        for name in _ranking(validation, estimates)
    }
    _test_against_baseline(design, estimates, standings)
    _test_against_best(design, estimates, standings)
    ranked = list(standings.values())
    headline, *sentences = _words(validation, design, ranked, estimates)
    return Verdict(ranked, headline, sentences)


def _design(validation: Validation) -> Design:
    problem, rows = validation.problem, validation.rows
    clusters = problem.clusters[rows]
    if problem.times is not None and not problem.settings.group:
        earlier = pd.Series(problem.times[rows]).rank(method="min").to_numpy() - 1
        clusters = (earlier * PERIODS // len(rows)).astype(np.intp)
    metric, folds = problem.settings.metric, len(validation.folds)
    return Design(
        metric, problem.y[rows], pd.factorize(clusters)[0], folds, problem.times is not None
    )


def _ranking(validation: Validation, estimates: dict[str, Estimate]) -> list[str]:
    """Rank by held-out loss; but a separate test set only scores, and never picks the best."""
    ranking = sorted(estimates, key=lambda name: float(f"{estimates[name].mean:.10g}"))
    if not validation.problem.has_test:
        return ranking
    best = min(estimates, key=lambda name: validation.choices[0][name].loss)
    return sorted(ranking, key=lambda name: name != best)


def _scores(validation: Validation, answers: Answers, design: Design) -> dict[str, float]:
    classes = validation.problem.classes
    if classes is None:
        return score(design.y, answers.predicted)
    scores = score(design.y, answers.predicted, classes=np.arange(len(classes)))
    if design.metric == TEMPERED:
        scores[TEMPERED] = 1 - answers.mean_loss(TEMPERED, design.y)
    if answers.has_probabilities:
        scores["log_loss"] = answers.mean_loss("log_loss", design.y)
    return scores


def _test_against_baseline(
    design: Design, estimates: dict[str, Estimate], standings: dict[str, Standing]
) -> None:
    bar = design.to_beat(estimates[BASELINE])
    names = [name for name in standings if name != BASELINE]
    raw = [design.p_value(estimates[name], bar) for name in names]
    for name, p in zip(names, holm(raw), strict=True):
        standings[name].p_baseline, standings[name].beats_baseline = p, p < LEVEL


def _test_against_best(
    design: Design, estimates: dict[str, Estimate], standings: dict[str, Standing]
) -> None:
    """Any model might have come first, so the family is all pairs."""
    best = next(iter(standings.values()))
    pairs = list(combinations([name for name in standings if name != BASELINE], 2))
    ordered = [sorted((estimates[a], estimates[b]), key=lambda e: e.mean) for a, b in pairs]
    raw = [2 * design.p_value(*pair) for pair in ordered]
    for (first, other), p in zip(pairs, holm(raw), strict=True):
        if first == best.name:
            standings[other].p_best = p
    standings[BASELINE].p_best = best.p_baseline
    for each in standings.values():
        each.rivals_best = each.p_best is not None and each.p_best >= LEVEL


def _words(
    validation: Validation, design: Design, ranked: list[Standing], estimates: dict[str, Estimate]
) -> list[str]:
    problem, metric = validation.problem, design.metric
    best = ranked[0]
    baseline = next(each for each in ranked if each.name == BASELINE)
    winners = [each for each in ranked if each.beats_baseline]

    def result(model: Standing) -> str:
        low, high = (written(metric, end) for end in model.interval)
        value = written(metric, model.scores[metric])
        return f"{TITLES[metric]} {value} (95% interval {low} to {high})"

    constant = "the commonest class"
    if problem.classes is None:
        constant = "the median" if metric == "mae" else "the mean"
    against = (
        f"The baseline, which always answers {constant}, "
        f"has {written(metric, baseline.scores[metric])}."
    )
    bar = design.to_beat(estimates[BASELINE]).mean
    if bar < 0.95 * estimates[BASELINE].mean:
        reached = written(metric, as_score(metric, bar))
        against += f" Models must beat {reached}, which another constant answer reaches."
    basis = (
        f"Scores are on {counted(len(design.y), 'held-out row')}, "
        f"from {describe_folds(problem, validation.folds)}."
    )
    if problem.has_test:
        basis += " The best model was chosen on the training rows alone."

    if not winners:
        leader = next(each for each in ranked if each is not baseline)
        words = ["No model beats the baseline.", f"The leading model, {leader.title}, has "]
        words[1] += f"{result(leader)}. {against}"
        if estimates[leader.name].mean < estimates[BASELINE].mean:
            words.append("A lead of that size could be luck.")
        if (cases := int(design.clusters.max()) + 1) < FEW_CASES:
            words.append(f"With {counted(cases, 'independent case')}, only a strong link can show.")
        return [*words, basis]

    if best is baseline:
        beaten = f"On the test set it is beaten by {listed(each.title for each in winners)}."
        return [
            "The baseline led on the training rows, but not on the test set.",
            against,
            beaten,
            basis,
        ]
    if best.beats_baseline:
        words = [f"The best model is {best.title}, and it beats the baseline."]
    else:
        words = [f"The best model is {best.title}, but it does not clearly beat the baseline."]
    words.append(f"It has {result(best)}. {against}")
    if not best.beats_baseline:
        words.append(f"The baseline is beaten by {listed(each.title for each in winners)}.")
    others = [each for each in ranked[1:] if each is not baseline]
    ahead = [each for each in others if estimates[each.name].mean < estimates[best.name].mean]
    if better := [each.title for each in ahead if not each.rivals_best]:
        words.append(f"On the test set, {listed(better)} did clearly better.")
    if rivals := [each.title for each in others if each.rivals_best]:
        words.append(f"The best cannot be told from {listed(rivals)}.")
    elif others and not better:
        words.append("Every other model is clearly worse.")
    return [*words, basis]
