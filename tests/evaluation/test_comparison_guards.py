"""What the guards and the folds make of the tables that analysts really have."""

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.model_selection import StratifiedKFold

from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError
from chalklab.evaluation.comparison.candidates import candidates_for
from chalklab.evaluation.comparison.protocol import check_size
from chalklab.evaluation.folds import inner_folds, outer_folds
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import ComparisonSettings
from chalklab.pipeline.model_files import model_configs

ROWS = 120


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def table(random):
    y = np.array(["no", "yes"])[random.permutation(ROWS) % 2]
    a = random.normal(size=ROWS) + (y == "yes")
    return pd.DataFrame({"a": a, "b": random.normal(size=ROWS), "y": y})


def problem_of(table, test=None, **settings):
    held = None if test is None else Dataset(test)
    return make_problem(Dataset(table), ComparisonSettings(**{"target": "y"} | settings), held)


def said(problem):
    return " ".join(problem.findings.notes + problem.findings.warnings)


def every_fold(problem):
    for outer in outer_folds(problem):
        yield outer
        for inner in inner_folds(problem, outer.train):
            assert np.isin(np.concatenate(inner), outer.train).all()
            yield inner


def straddles(problem, values):
    values = np.asarray(values)
    return any(set(values[fold.train]) & set(values[fold.test]) for fold in every_fold(problem))


def test_settings_are_a_structured_config():
    merged = OmegaConf.merge(OmegaConf.structured(ComparisonSettings), {"drop": ["a"], "folds": 3})
    assert OmegaConf.to_object(merged) == ComparisonSettings(drop=["a"], folds=3)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (np.arange(ROWS) % 3, "classification"),
        (np.arange(ROWS) % 2 + 0.5, "classification"),
        (np.arange(ROWS) % 2 == 0, "classification"),
        (np.where(np.arange(ROWS) < 9, np.nan, np.arange(ROWS) % 4), "classification"),
        (np.arange(ROWS) % 40, "regression"),
        (np.arange(ROWS) % 4 / 3, "regression"),
    ],
)
def test_the_task_is_worked_out_and_said(table, values, task):
    problem = problem_of(table.assign(y=values))
    assert problem.settings.task == task
    assert f"The task is {task}" in said(problem)


def test_the_task_can_be_overruled(table):
    assert not problem_of(table.assign(y=np.arange(ROWS) % 3), task="regression").task.classifies
    assert (
        len(problem_of(table.assign(y=np.arange(ROWS) % 20), task="classification").classes) == 20
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.assign(y="a"), {}, "'y' has the same"),
        (lambda t: t.assign(y=t["a"].astype(str)), {}, "Fewer than two classes"),
        (lambda t: t.assign(y=pd.date_range("2020", periods=ROWS)), {}, "holds dates"),
        (lambda t: t[:9], {}, "from 10 to"),
        (lambda t: t[["y"]], {}, "No column is left"),
        (lambda t: pd.concat([t] * 2).assign(y=list(map(str, range(240)))), {}, "limit is 200"),
        (lambda t: t.rename(columns={"y": "price"}), {"target": "prise"}, "Did you mean 'price'"),
        (lambda t: t, {"target": None}, "target must name"),
        (lambda t: t, {"task": "regression"}, "needs numbers"),
        (lambda t: t, {"metric": "rmse"}, "for classification"),
        (lambda t: t, {"folds": 1}, "folds must be"),
        (lambda t: t, {"group": "y"}, "group must be another"),
        (lambda t: t, {"keep": ["a"], "drop": ["A"]}, "keep names 'a'"),
        (lambda t: t.assign(c="x"), {"time": "c"}, "dates or numbers"),
    ],
)
def test_refusals_name_the_cause(table, change, settings, message):
    with pytest.raises(ChalklabError, match=message):
        check_size(problem_of(change(table), **settings))


def test_identifiers_and_constants_are_left_out(table, random):
    extra = {
        "n": np.arange(1001, 1001 + ROWS),
        "shuffled": random.permutation(ROWS).astype(float),
        "token": [f"{value:x}" for value in random.integers(2**40, size=ROWS)],
        "CustomerID": random.integers(10**9, size=ROWS),
        "Order no.": random.integers(10**9, size=ROWS),
        "same": 1,
        "blank": np.nan,
    }
    problem = problem_of(table.assign(**extra))
    assert list(problem.roles) == ["a", "b"]
    assert all(repr(name) in said(problem) for name in extra)
    assert "n" in problem_of(table.assign(**extra), keep=["N"]).roles


def test_an_only_category_is_no_identifier(random):
    table = pd.DataFrame({"spray": list("ABCDEFG") * 12, "y": random.normal(size=84)})
    assert problem_of(table).roles == {"spray": "category"}


def test_measurements_that_resemble_identifiers_stay(table, random):
    extra = {
        "salary": random.integers(10**6, size=ROWS),
        "paid": random.integers(10**6, size=ROWS),
        "heat index": random.integers(40, size=ROWS),
        "ticked": np.where(random.random(ROWS) < 0.3, "x", None),
    }
    assert not problem_of(table.assign(**extra)).findings.left_out
    assert list(problem_of(table[["y"]].assign(x=range(ROWS))).roles) == ["x"]


def test_a_repeating_identifier_groups_the_rows_and_a_short_one_is_a_category(table):
    patients = np.arange(ROWS) // 3
    problem = problem_of(table.assign(patient_id=patients, shop_id=np.arange(ROWS) % 4))
    assert problem.roles == {"a": "number", "b": "number", "shop_id": "category"}
    assert not straddles(problem, patients)


def test_copies_of_the_target_are_left_out_and_other_leaks_named(table, random):
    is_yes = table["y"] == "yes"
    leaks = {
        "outcome": np.where(is_yes, "gone", "here"),
        "score": is_yes + random.normal(scale=0.01, size=ROWS),
        "refund": np.where(is_yes, random.random(ROWS), np.nan),
        "office": np.where(
            is_yes, random.choice(["p", "q"], ROWS), random.choice(["r", "s"], ROWS)
        ),
    }
    problem = problem_of(table.assign(**leaks))
    assert problem.findings.leaks == list(leaks)
    assert list(problem.findings.left_out) == ["outcome"]
    assert all(repr(name) in " ".join(problem.findings.warnings) for name in leaks)
    assert "outcome" in problem_of(table.assign(**leaks), keep=["outcome"]).roles


def test_leaks_of_a_number(table, random):
    y = random.lognormal(size=ROWS)
    problem = problem_of(table.assign(y=y, cents=(100 * y).round(), logarithm=np.log(y)))
    assert problem.findings.leaks == ["cents", "logarithm"]
    assert list(problem.findings.left_out) == ["cents"]


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_diabetes])
def test_honest_columns_are_not_accused(load):
    findings = problem_of(load(as_frame=True).frame, target="target").findings
    assert not findings.leaks
    assert not findings.left_out


def test_neither_luck_nor_a_sorted_file_nor_copies_make_a_leak(table, random):
    wide = pd.DataFrame(random.normal(size=(14, 2000))).add_prefix("x").assign(y=[0, 1] * 7)
    coarse = table.assign(a=table["a"] > 0, b=table["b"] > 0).sort_values("y")
    for each in (wide, coarse, pd.concat([table] * 30)):
        assert not problem_of(each).findings.leaks


def test_duplicates_never_straddle_whatever_their_labels_and_identifiers(table, random):
    copies = pd.concat([table] * 3)
    copies = copies.assign(y=random.permutation(copies["y"].to_numpy()), id=range(3 * ROWS))
    problem = problem_of(copies)
    assert not straddles(problem, copies["a"])
    assert "240 duplicate rows" in said(problem)
    assert "targets disagree" in said(problem)


def test_rows_that_must_coincide_count_as_independent(table, random):
    coarse = table.assign(a=random.choice(["m", "f"], ROWS), b=random.integers(3, size=ROWS))
    assert len(set(problem_of(coarse).clusters)) == ROWS
    assert len(set(problem_of(coarse, repeats="copies").clusters)) == 6


def test_groups_and_duplicates_chain_together(table):
    table = table.assign(g=np.arange(ROWS) // 4)
    table.loc[4, ["a", "b"]] = table.loc[0, ["a", "b"]]
    problem = problem_of(table, group="g")
    assert not straddles(problem, table["g"].replace(1, 0))
    assert "g" not in problem.roles


def test_time_folds_only_look_back(table, random):
    days = pd.Timestamp("2024") + pd.to_timedelta(random.integers(30, size=ROWS), "D")
    for fold in every_fold(problem_of(table.assign(day=days), time="day")):
        assert days[fold.train].max() < days[fold.test].min()


def test_plain_folds_are_those_of_scikit_learn(table):
    theirs = StratifiedKFold(4, shuffle=True, random_state=7).split(table, table["y"])
    for fold, (_, test) in zip(
        outer_folds(problem_of(table, folds=4, seed=7)), theirs, strict=True
    ):
        np.testing.assert_array_equal(fold.test, test)


def test_test_rows_seen_in_training_are_not_scored(table):
    problem = problem_of(table[:80], table[70:][["y", "b", "a"]])
    (fold,) = outer_folds(problem)
    assert problem.table.index[fold.test].tolist() == list(range(80, ROWS))
    assert "10 test rows" in said(problem)
    with pytest.raises(ChalklabError, match="none is left to score"):
        outer_folds(problem_of(table, table))
    with pytest.raises(ChalklabError, match="Test set: There is no column 'b'"):
        problem_of(table, table[["a", "y"]])


def test_a_test_set_may_spell_labels_differently_but_not_change_a_columns_kind(table):
    train, test = table[:80], table[80:]
    assert problem_of(train, test.assign(y=test["y"].str.upper())).classes.tolist() == ["no", "yes"]
    with pytest.raises(ChalklabError, match="'b' is of kind number, but boolean"):
        problem_of(train, test.assign(b=True))


def test_imbalance_changes_the_metric_but_a_stray_label_does_not(table):
    assert problem_of(table.assign(y=np.arange(ROWS) < 12)).settings.metric == "balanced_accuracy"
    table.loc[0, "y"] = "typo"
    problem = problem_of(table)
    assert problem.settings.metric == "accuracy"
    assert "'typo' (1)" in said(problem)


def test_a_new_time_stamp_does_not_hide_a_copy(table):
    sent = pd.date_range("2024-01-01", periods=2 * ROWS, freq="min")
    problem = problem_of(pd.concat([table, table], ignore_index=True).assign(sent=sent))
    assert (problem.clusters[:ROWS] == problem.clusters[ROWS:]).all()
    daily = pd.DataFrame({"day": sent, "heat": np.arange(2 * ROWS) % 47, "y": list("ab") * ROWS})
    assert len(set(problem_of(daily).clusters)) == 2 * ROWS


def test_a_year_is_no_identifier_but_a_customer_is(table):
    problem = problem_of(table.assign(year=1900 + np.arange(ROWS), customer=np.arange(ROWS) ** 2))
    assert list(problem.findings.left_out) == ["customer"]


def test_missing_targets_and_values_are_counted(table):
    table.loc[:2, "y"], table.loc[10:14, "a"] = None, np.nan
    problem = problem_of(table)
    assert problem.training_rows == ROWS - 3
    assert "3 rows with no value of 'y'" in said(problem)
    assert "'a' (5)" in said(problem)


def test_samples_are_stratified_nested_and_announced(random):
    rows = 12_000
    table = pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("x")
    problem = problem_of(table.assign(y=np.arange(rows) < 600))
    small, large = (problem.sample(problem.training, size) for size in (100, 1000))
    assert (problem.y[small].sum(), problem.y[large].sum()) == (5, 50)
    assert np.isin(small, large).all()
    candidates_for(problem, model_configs(None, [], 0))
    assert "k-NN on a subsample of at most 10,000 of the 12,000 rows" in said(problem)
