"""A run, a sweep and a comparison take one path, and no held-out target has a say in it."""

import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

import chalklab
from chalklab.data.dataset import Dataset
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.inference import Estimate, Sample
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.run import Run, _config_keys
from chalklab.evaluation.selection import Contender, choose_best
from chalklab.evaluation.settings import DataSettings, ProblemSettings, RunSettings
from chalklab.pipeline.sweeps.points import parse_axes


@pytest.fixture
def line():
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    return pd.DataFrame({"x": x, "y": 3 * x + random.normal(size=200)})


def run_on(table, model="chalklab.models.LinearModel", **data):
    data = DataSettings(target="y", holdout=40, shuffle=False, **data)
    settings = RunSettings("custom", None, 0, "data", data, "model", {"_target_": model}, {})
    return Run.fit(settings, Dataset(table))


def test_an_extreme_held_out_target_is_scored_and_moves_nothing(line):
    clean = run_on(line)
    line.loc[190, "y"] = 5000
    spoilt = run_on(line)
    assert spoilt.train.X.equals(clean.train.X)
    result = spoilt.result()
    errors = spoilt.model.predict(line[160:]) - line["y"][160:]
    assert result["parts"]["test"]["rows"] == 40
    assert result["parts"]["test"]["scores"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert f"the RMSE is {np.sqrt(np.mean(errors.drop(190) ** 2)):#.4g}" in result["notes"][-1]


def test_a_class_seen_only_among_the_test_rows_changes_neither_task_nor_sample(line):
    table = line.assign(y=np.where(line["y"] > 2.5, "high", "low"))
    train, test = table[:160], table[160:]
    plain, odd = (
        make_problem(Dataset(train), ProblemSettings("y", cost="3:1"), Dataset(each))
        for each in (test, test.assign(y=["another"] * 5 + ["high"] * 35))
    )
    assert (odd.task.metric, odd.task.costs) == (plain.task.metric, plain.task.costs)
    assert odd.classes.tolist() == ["high", "low", "another"]
    np.testing.assert_array_equal(odd.y[:160], plain.y[:160])
    np.testing.assert_array_equal(odd.sample(odd.training, 50), plain.sample(plain.training, 50))


def test_a_tie_goes_to_the_proper_score_and_then_to_the_preferred_model():
    sample = Sample(METRICS["accuracy"], np.arange(400) % 2, np.arange(400), 1)
    noise = np.random.default_rng(0).normal(0, 1e-3, (3, 400))

    def best(errors, log_losses, preferred=()):
        pairs = zip("abc", errors, log_losses, noise, strict=True)
        among = {k: Contender(Estimate(e, d), Estimate(loss, d)) for k, e, loss, d in pairs}
        return choose_best(sample, among, preferred).key

    assert best([0.2, 0.21, 0.3], [0.5, 0.45, 0.1]) == "b"
    assert best([0.2, 0.21, 0.21], [0.5, 0.45, 0.46], "c") == "c"
    assert best([0.2, 0.21, 0.21], [0.5, 0.45, 0.6], "c") == "b"
    assert best([0.2, 0.21, 0.3], [0.5, 0.45, 0.45], "c") == "b"


def test_a_tie_goes_to_no_model_that_is_behind_the_baseline_for_nothing():
    sample = Sample(METRICS["accuracy"], np.arange(400) % 2, np.arange(400), 1)
    noise = np.random.default_rng(0).normal(0, 1e-3, (3, 400))

    def best(log_loss):
        rows = zip(
            ["a", "baseline", "b"], [0.3, 0.31, 0.32], [2, 0.6, log_loss], noise, strict=True
        )
        among = {k: Contender(Estimate(e, d), Estimate(loss, d)) for k, e, loss, d in rows}
        return choose_best(sample, among, ["b"]).key

    assert (best(0.59), best(0.5)) == ("baseline", "b")


def test_a_runs_notes_name_keys_instead_of_options(line):
    notes = " ".join(run_on(line.assign(y=np.exp(line["y"] / 3))).notes)
    assert "(validation.metric=rmse overrules this)" in notes
    assert _config_keys("(--metric overrules this)") == "(validation.metric overrules this)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "model", "key", "values"),
    [
        (["--cost", "5:1", "--positive", "late"], "logistic", "l2", "1,10,0.1,100,0.01,1000,10000"),
        (["--folds", "3"], "knn", "k", "9,15,5,25,3,41,1,65"),
    ],
)
def test_a_sweep_picks_what_compare_picks(sandbox, tmp_path, options, model, key, values):
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(260, 6))).add_prefix("x")
    is_late = random.logistic(size=260) < table["x0"] + table["x1"] / 2 - 1.8
    table.assign(y=np.where(is_late, "late", "paid")).to_csv(tmp_path / "loans.csv", index=False)
    asked = ["--target", "y", *options, "--models", model]
    project = sandbox
    project.run("chalklab", "init", ".", "--data", "../loans.csv", *asked)
    said = project.run("chalklab", "run", "data=loans", f"model={model}", f"model.{key}={values}")
    [ranking] = project.root.glob("outputs/sweeps/*/ranking.csv")
    winner = pd.read_csv(ranking).iloc[0]
    project.run("chalklab", "compare", "../loans.csv", *asked, "--out", "out")
    config = yaml.safe_load((project.root / "out/config.yaml").read_text())
    assert winner[f"model.{key}"] == config["models"][model][key]
    assert f"Ranked on validation {METRICS[config['metric']].title}" in said
    swept = chalklab.load_model(project.root / winner["folder"] / "model.chalk")
    compared = chalklab.load_model(project.root / f"out/models/{model}.chalk")
    np.testing.assert_array_equal(swept.predict(table), compared.predict(table))
    assert np.mean(swept.predict(table) == "late") > is_late.mean()  # the threshold is below 50%


@pytest.mark.parametrize(
    ("sweep", "values"),
    [
        ("sort(range(7,0,-3))", [1, 4, 7]),
        ("sort(range(1, 9, 3), reverse=true)", [7, 4, 1]),
        ("float(sort(sweep=range(1.5,0,-1)))", [0.5, 1.5]),
        ("'sort(range(3))'", ["sort(range(3))"]),
    ],
)
def test_a_sorted_range_keeps_its_values(sweep, values):
    assert parse_axes([f"k={sweep}"], OverridesParser.create()) == {"k": values}


def test_compare_leaves_the_import_path_as_it_was(line, tmp_path, monkeypatch):
    (tmp_path / "own_ridge.py").write_text("from sklearn.linear_model import Ridge\n")
    monkeypatch.chdir(tmp_path)
    before = list(sys.path)
    assert chalklab.compare(line, "y", models=["own_ridge.Ridge"], folds=2).beats_baseline
    assert sys.path == before


def test_scikit_learns_output_setting_changes_nothing(line):
    words = np.where(line["y"] > 0, "a fine warm day number", "a cold wet day number")
    table = line.assign(note=[f"{each} {at}" for at, each in enumerate(words)])
    usual = chalklab.compare(table, "y", models=["linear"], folds=2)
    with sklearn.config_context(transform_output="pandas"):
        assert chalklab.compare(table, "y", models=["linear"], folds=2).scores.equals(usual.scores)


def test_a_held_out_fraction_among_ratings_does_not_change_the_metric(line):
    line["y"] = (2 + line["y"] / 3).round().clip(0, 4) + (line.index == 190) / 2
    assert len(run_on(line, "chalklab.models.KNNClassifier").test.y) == 40
    data = DataSettings(target="y", holdout=40, shuffle=False)
    problem = make_problem(Dataset(line), ProblemSettings("y"), data=data)
    assert problem.settings.metric == "accuracy"
