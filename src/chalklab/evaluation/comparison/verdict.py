"""From held-out answers to a ranking, its tests, and a verdict in plain words."""

from chalklab.data.wording import counted, listed
from chalklab.evaluation.comparison.results import Standing, Verdict
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.folds import describe_folds
from chalklab.evaluation.inference import Estimate, Evidence, weigh
from chalklab.evaluation.metrics import scores_by_class, scores_of
from chalklab.evaluation.settings import BASELINE, COST

FEW_CASES = 50


def judge(validation: CrossValidation) -> Verdict:
    sample = validation.sample
    estimates = {
        name: sample.estimate(sample.metric.losses(sample.y, predictions))
        for name, predictions in validation.predictions.items()
    }
    ranking = _ranking(validation, estimates)
    models = [name for name in ranking if name != BASELINE]
    tested = weigh(
        sample, [estimates[name] for name in models], sample.to_beat(estimates[BASELINE])
    )
    evidence = dict(zip(models, tested, strict=True))
    if ranking[0] == BASELINE:
        evidence = {name: Evidence(each.p_baseline) for name, each in evidence.items()}
    evidence[BASELINE] = Evidence(p_best=tested[0].p_baseline if ranking[0] != BASELINE else None)
    standings = [_standing(validation, name, estimates[name], evidence[name]) for name in ranking]
    headline, *sentences = _words(validation, standings, estimates)
    return Verdict(standings, headline, sentences)


def _standing(
    validation: CrossValidation, name: str, estimate: Estimate, evidence: Evidence
) -> Standing:
    problem, y, found = validation.problem, validation.y, validation.predictions[name]
    also = [problem.settings.metric, *[COST] * bool(problem.settings.cost)]
    classes = problem.classes
    return Standing(
        name=name,
        title=validation.candidates[name].title,
        scores=scores_of(problem.settings.task, y, found, also, problem.stakes),
        interval=validation.sample.interval(estimate),
        by_class={} if classes is None else scores_by_class(classes, y, found.predicted),
        **vars(evidence),
    )


def _ranking(validation: CrossValidation, estimates: dict[str, Estimate]) -> list[str]:
    """Rank by held-out loss; but a separate test set only scores, and never picks the best."""
    ranking = sorted(estimates, key=lambda name: float(f"{estimates[name].mean:.10g}"))
    if not validation.problem.has_test:
        return ranking
    best = min(estimates, key=lambda name: validation.choices[0][name].loss)
    return sorted(ranking, key=lambda name: name != best)


def _words(
    validation: CrossValidation, ranked: list[Standing], estimates: dict[str, Estimate]
) -> list[str]:
    problem, sample, metric = validation.problem, validation.sample, validation.problem.metric
    best = ranked[0]
    baseline = next(each for each in ranked if each.name == BASELINE)
    winners = [each for each in ranked if each.beats_baseline]

    def result(model: Standing) -> str:
        low, high = (metric.written(end) for end in model.interval)
        value = metric.written(model.scores[metric.name])
        return f"{metric.title} {value} (95% interval {low} to {high})"

    constant = "the cheaper class" if problem.settings.cost else "the commonest class"
    if problem.classes is None:
        constant = f"the {validation.candidates[BASELINE].estimator.strategy}"
    against = (
        f"The baseline, which always answers {constant}, "
        f"has {metric.written(baseline.scores[metric.name])}."
    )
    bar = sample.to_beat(estimates[BASELINE]).mean
    if bar < 0.95 * estimates[BASELINE].mean:
        reached = metric.written(metric.from_loss(bar))
        against += f" Models must beat {reached}, which another constant answer reaches."
    basis = (
        f"Scores are on {counted(len(sample.y), 'held-out row')}, "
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
        if (cases := int(sample.clusters.max()) + 1) < FEW_CASES:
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
