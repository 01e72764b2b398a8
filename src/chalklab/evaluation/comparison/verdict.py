"""From held-out answers to a ranking, its tests, and a verdict."""

from collections.abc import Collection
from dataclasses import replace

from chalklab.evaluation.comparison.results import Standing, Verdict
from chalklab.evaluation.comparison.wording import Wording
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.inference import Evidence, Link, gather_evidence
from chalklab.evaluation.link import links_of
from chalklab.evaluation.metrics import scores_by_class
from chalklab.evaluation.selection import Best, by_score, choose_best
from chalklab.evaluation.settings import BASELINE


def judge(validation: CrossValidation) -> Verdict:
    links = links_of(validation)
    if validation.problem.has_test:  # which only scores, and never picks
        basis = validation.within_training()
        best = _winner(basis, None)._replace(reason="")
    else:
        basis, best = validation, _winner(validation, links)
    evidence = _evidence(validation, links, best.key)
    standings = [
        _standing(validation, name, evidence[name]) for name in _ranking(validation, best.key)
    ]
    readable = {name: validation.candidates[name].readable for name in links}
    others = [name for name in links if readable[name] != readable.get(best.key)]
    wording = Wording(validation, standings, best, _best_of(basis, others).key)
    headline, *sentences = wording.sentences()
    best_readable = _best_of(basis, [name for name in links if readable[name]]).key
    return Verdict(
        standings, headline, sentences, best.key if readable.get(best.key) else best_readable
    )


def _best_of(validation: CrossValidation, names: Collection[str]) -> Best:
    among = {name: each for name, each in validation.contenders.items() if name in names}
    preferred = [name for name in among if validation.candidates[name].preferred]
    return choose_best(validation.sample, among, preferred) if among else Best(BASELINE, BASELINE)


def _winner(validation: CrossValidation, links: dict[str, Link] | None) -> Best:
    best = _best_of(validation, validation.predictions)
    if best.key != BASELINE or len(validation.predictions) < 2:
        return best
    # A model that knows something is of more use than a constant, even where it scores less.
    links = links or links_of(validation)
    evidence = _evidence(validation, links, BASELINE)
    useful = [name for name in links if evidence[name].beats_baseline and links[name].is_ahead]
    return _best_of(validation, useful) if useful else best


def _ranking(validation: CrossValidation, best: str) -> list[str]:
    return sorted(by_score(validation.contenders), key=lambda name: name != best)


def _evidence(
    validation: CrossValidation, links: dict[str, Link], best: str
) -> dict[str, Evidence]:
    sample, estimates = validation.sample, validation.estimates
    models = [name for name in _ranking(validation, best) if name != BASELINE]
    ranked, bar = [estimates[name] for name in models], sample.to_beat(estimates[BASELINE])
    tested = gather_evidence(
        sample, ranked, [links[name] for name in models], estimates[BASELINE], bar
    )
    if best == BASELINE:
        tested = [replace(each, p_best=None) for each in tested]
    baseline = Evidence(p_best=None if best == BASELINE else tested[0].p_baseline)
    return dict(zip(models, tested, strict=True)) | {BASELINE: baseline}


def _standing(validation: CrossValidation, name: str, evidence: Evidence) -> Standing:
    problem, found = validation.problem, validation.predictions[name]
    return Standing(
        name=name,
        title=validation.candidates[name].title,
        scores=problem.scores(validation.y, found),
        interval=validation.sample.interval(validation.estimates[name]),
        by_class=scores_by_class(problem.classes, validation.y, found),
        totals=validation.sample.totals(found) if problem.task.adds_up else None,
        **vars(evidence),
    )
