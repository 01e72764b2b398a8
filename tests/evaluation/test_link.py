"""The tests of a link, who wins, and what the verdict then says."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import chalklab
from benchmarks import verdicts
from benchmarks.verdicts import FEW_MODELS
from chalklab.data.dataset import Dataset
from chalklab.evaluation import link
from chalklab.evaluation.comparison.verdict import judge
from chalklab.evaluation.cross_validation import CrossValidation, Tuned
from chalklab.evaluation.fitting import Candidate, baseline_for
from chalklab.evaluation.folds import outer_folds
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.inputs import Inputs
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import ComparisonSettings


def problem_of(table, **settings):
    return make_problem(Dataset(table), ComparisonSettings("y", **settings))


def judged(y, answers, opaque=(), **settings):
    """Judge made-up held-out answers: for each model, a table of probabilities, or labels."""
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)), "y": y})
    problem = problem_of(table, **settings)
    encoding, folds = Inputs(problem).dense, outer_folds(problem)
    answers = {"baseline": np.tile(np.bincount(y) / len(y), (len(y), 1))} | answers
    candidates = {n: Candidate(n, n, None, encoding, readable=n not in opaque) for n in answers}
    candidates["baseline"] = baseline_for(problem, encoding)
    rows, found = np.concatenate([fold.test for fold in folds]), {}
    for name, each in answers.items():
        labels, chances = each if isinstance(each, tuple) else (each.argmax(axis=1), each)
        found[name] = Predictions.of(
            labels[rows], y[rows], None if chances is None else chances[rows]
        )
    choices = [{name: Tuned(each) for name, each in candidates.items()}]
    return judge(CrossValidation(problem, folds, candidates, choices, found, {}, {}))


def two_columns(chances):
    return np.c_[1 - chances, chances]


@pytest.mark.slow
@pytest.mark.parametrize(("part", "trials"), [("false claims", 4), ("signals found", 3)])
def test_the_published_simulation_in_brief(part, trials):
    kinds, measure, least, most = verdicts.PARTS[part]
    found = [each for kind in kinds for each in measure(kind, trials, FEW_MODELS)]
    assert least <= np.mean(found) <= most


@pytest.mark.slow
def test_intervals_cover_the_saved_models_true_scores():
    covered = [each for kind in verdicts.SCORED for each in verdicts.coverage(kind, 4, FEW_MODELS)]
    low, high = stats.binom.ppf([0.01, 0.99], len(covered), [0.91, 0.98])
    assert low <= sum(covered) < high


def test_the_tables_test_follows_the_f_test():
    tables = list(
        islice(verdicts.Kind("", lambda r, n: verdicts.numbers(r, n, r2=0.05), 100).tables(0), 8)
    )
    ours = [link._p_table(problem_of(table)) for table in tables]
    assert ours == pytest.approx([verdicts.classical_p(table) for table in tables], abs=0.12)


def test_shuffles_keep_groups_whole():
    random = np.random.default_rng(0)
    group = np.arange(30).repeat(4)
    table = pd.DataFrame({"x": random.normal(size=120), "y": random.normal(size=30)[group]})
    problem = problem_of(table.assign(g=group), group="g")
    target, shuffles = (each[..., 0] for each in link._shuffles(problem, problem.training))
    assert np.ptp(shuffles.reshape(-1, 30, 4), axis=2).max() < 1e-9
    assert np.abs(np.sort(shuffles) - np.sort(target)).max() < 1e-9
    assert np.mean(np.isclose(shuffles, target)) < 0.1


def test_a_link_that_accuracy_cannot_show_counts_and_is_worded_so():
    random = np.random.default_rng(0)
    chances = random.uniform(0.1, 0.46, 600)
    y = (random.random(600) < chances).astype(int)
    noise = two_columns(random.permutation(chances))
    verdict = judged(y, {"noise": noise, "knowing": two_columns(chances)})
    assert verdict.headline == (
        "The best model is knowing. It beats the baseline in its probabilities, "
        "but not in accuracy."
    )
    assert [each.name for each in verdict.standings if each.beats_baseline] == ["knowing"]
    assert verdict.best.p_gain == 1


@pytest.mark.parametrize(("mended", "winner"), [(1, "soft"), (40, "hard")])
def test_a_model_without_probabilities_needs_more_than_a_hair(mended, winner):
    y = np.arange(400) % 2
    labels = np.where(np.arange(400) < 80, 1 - y, y)
    hard = np.where(np.arange(400) < mended, y, labels), None
    verdict = judged(y, {"hard": hard, "soft": two_columns(0.2 + 0.6 * labels)}, opaque=["hard"])
    words = " ".join(verdict.sentences)
    assert verdict.best.name == winner
    assert ("the better log loss wins" in words) == (winner == "soft")
    assert f"soft, gives up {mended / 4:.1f} points of accuracy against hard" in words
    assert ("could be luck" in words) == (winner == "soft")


def test_hits_on_rare_ends_do_not_make_a_winner_that_is_worse_elsewhere():
    y = np.repeat(range(5), [8, 150, 300, 130, 12])
    random, hot = np.random.default_rng(0), np.eye(5)
    is_end = (y == 0) | (y == 4)
    reckless = 0.002 + 0.99 * hot[np.where(is_end, y, random.integers(5, size=600))]
    sober = 0.8 * np.bincount(y) / 600 + 0.2 * hot[np.where(random.random(600) < 0.6, y, 2)]
    verdict = judged(y, {"reckless": reckless, "sober": sober}, metric="balanced_accuracy")
    best, passed_over, _ = verdict.standings
    assert best.name == "sober"
    assert passed_over.scores["balanced_accuracy"] > best.scores["balanced_accuracy"]
    assert "reckless leads, but" in " ".join(verdict.sentences)


def test_in_time_order_the_baseline_follows_a_walk_and_a_trend_still_beats_it():
    random, time = np.random.default_rng(0), np.arange(200)
    walk = verdicts.walks(random, 200)
    result = chalklab.compare(walk, "y", time="time", models=["linear"], folds=3)
    answer = result.models["baseline"].predict(walk[:1])[0]
    assert abs(answer - walk["y"].iloc[-1]) < abs(answer - walk["y"].mean())
    assert "of the latest training rows" in " ".join(result._found.verdict.sentences)
    trend = pd.DataFrame(
        {"x": time + random.normal(size=200), "y": time + random.normal(0, 5, 200)}
    )
    options = {"time": "time", "models": ["linear"]}
    assert chalklab.compare(trend.assign(time=time), "y", **options).beats_baseline
