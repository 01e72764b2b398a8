"""From held-out answers to a ranking, its tests, and a verdict."""

from dataclasses import replace

from chalklab.evaluation.comparison.results import Standing, Verdict
from chalklab.evaluation.comparison.winner import Winner, choose_winner
from chalklab.evaluation.comparison.wording import Wording
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.inference import Evidence, Link, by_score, weigh
from chalklab.evaluation.link import links_of
from chalklab.evaluation.metrics import scores_by_class, scores_of
from chalklab.evaluation.settings import BASELINE, COST


def judge(validation: CrossValidation) -> Verdict:
    links = links_of(validation)
    if validation.problem.has_test:  # which only scores, and never picks
        basis = validation.within_training()
        winner = Winner(_winner(basis, None).name)
    else:
        basis, winner = validation, _winner(validation, links)
    evidence = _evidence(validation, links, winner.name)
    standings = [
        _standing(validation, name, evidence[name]) for name in _ranking(validation, winner.name)
    ]
    readable = {name: validation.candidates[name].readable for name in links}
    others = [name for name in links if readable[name] != readable.get(winner.name)]
    counterpart = choose_winner(basis, others).name
    wording = Wording(validation, standings, winner.reason, counterpart)
    headline, *sentences = wording.sentences()
    return Verdict(standings, headline, sentences)


def _winner(validation: CrossValidation, links: dict[str, Link] | None) -> Winner:
    winner = choose_winner(validation)
    if winner.name != BASELINE or len(validation.predictions) < 2:
        return winner
    # A model that knows something is of more use than a constant, even where it scores less.
    links = links or links_of(validation)
    evidence = _evidence(validation, links, BASELINE)
    useful = [name for name in links if evidence[name].beats_baseline and links[name].is_ahead]
    return choose_winner(validation, useful) if useful else winner


def _ranking(validation: CrossValidation, best: str) -> list[str]:
    return sorted(by_score(validation.estimates), key=lambda name: name != best)


def _evidence(
    validation: CrossValidation, links: dict[str, Link], best: str
) -> dict[str, Evidence]:
    sample, estimates = validation.sample, validation.estimates
    models = [name for name in _ranking(validation, best) if name != BASELINE]
    ranked, bar = [estimates[name] for name in models], sample.to_beat(estimates[BASELINE])
    tested = weigh(sample, ranked, [links[name] for name in models], estimates[BASELINE], bar)
    if best == BASELINE:
        tested = [replace(each, p_best=None) for each in tested]
    baseline = Evidence(p_best=None if best == BASELINE else tested[0].p_baseline)
    return dict(zip(models, tested, strict=True)) | {BASELINE: baseline}


def _standing(validation: CrossValidation, name: str, evidence: Evidence) -> Standing:
    problem, y, found = validation.problem, validation.y, validation.predictions[name]
    also = [problem.settings.metric, *[COST] * bool(problem.settings.cost)]
    classes = problem.classes
    return Standing(
        name=name,
        title=validation.candidates[name].title,
        scores=scores_of(problem.settings.task, y, found, also, problem.stakes),
        interval=validation.sample.interval(validation.estimates[name]),
        by_class={} if classes is None else scores_by_class(classes, y, found.predicted),
        **vars(evidence),
    )
