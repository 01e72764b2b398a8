"""Outliers, codes, indices and coinciding rows: told from honest data by evidence."""

import numpy as np
import pandas as pd
import pytest

import chalklab
from chalklab.data.dataset import Dataset
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import ProblemSettings

ROWS = 240


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def flats(random):
    area = random.uniform(25, 120, ROWS).round(1)
    price = (6000 * area + random.normal(0, 15_000, ROWS)).round()
    return pd.DataFrame({"area": area, "floor": random.integers(1, 6, ROWS), "y": price})


def problem_of(table, test=None, **settings):
    held = None if test is None else Dataset(test)
    return make_problem(Dataset(table), ProblemSettings("y", **settings), held)


def said(problem):
    return " ".join(problem.findings.notes)


@pytest.mark.parametrize("column", ["area", "y"])
@pytest.mark.parametrize("factor", [20, 1000, -100])
def test_one_outlier_spoils_neither_the_model_nor_the_verdict(flats, column, factor):
    flats.loc[17, column] *= factor
    result = chalklab.compare(flats, "y", models="linear", folds=3)
    assert f"{column!r} as missing" in " ".join(result.notes)
    assert "(line 17)" in " ".join(result.notes)
    assert not any("leak" in note for note in result.notes)
    assert result.beats_baseline
    assert result.best.predict(flats.iloc[[0]]) == pytest.approx(6000 * flats["area"][0], rel=0.03)
    assert ("If that is no error" in " ".join(repr(result).split())) == (column == "y")


@pytest.mark.parametrize(("column", "code"), [("y", -999), ("area", 9999), ("floor", 99)])
def test_a_repeated_code_is_missing(flats, column, code):
    flats.loc[::8, column] = code
    problem = problem_of(flats)
    assert problem.findings.codes == {column: [code]}
    assert f"30 cells of {column!r}" in said(problem)
    assert not problem_of(flats, keep=[column]).findings.codes


def test_a_repeated_minus_one_is_a_value(flats, random):
    flats["degrees"] = random.integers(-1, 30, ROWS)
    flats["y"] = np.where(random.random(ROWS) < 0.6, -1, random.uniform(0.2, 4, ROWS))  # a bet
    assert not problem_of(flats).findings.codes


def test_the_verdict_says_what_outliers_would_add_to_the_total(flats):
    flats.loc[17, "y"] = 90_000_000
    verdict = " ".join(repr(chalklab.compare(flats, "y", models="linear", folds=3)).split())
    assert "would add 90,000,000 to the true total" in verdict


def test_several_outliers_are_found_beside_a_long_tail(random):
    y = np.r_[random.lognormal(12, 0.5, 900), 7e6, 3e7, 2e8]
    problem = problem_of(pd.DataFrame({"x": random.normal(size=903), "y": y}))
    assert list(problem.outliers.table.index) == [900, 901, 902]


def test_an_outlier_in_the_test_set_is_named(flats):
    flats.loc[230, "y"] *= 100
    problem = problem_of(flats[:200], flats[200:])
    assert "Held-out rows: Took 1 cell of 'y'" in said(problem)
    assert (problem.training_rows, len(problem.y), list(problem.outliers.table.index)) == (
        200,
        239,
        [230],
    )


def test_honest_heavy_tails_stay(random):
    draws = [
        lambda: random.lognormal(0, 2, ROWS),
        lambda: random.pareto(1.2, ROWS),
        lambda: random.standard_t(2, ROWS),
        lambda: random.lognormal(8, 1.5, ROWS).round() * (random.random(ROWS) < 0.2),
    ]
    table = pd.DataFrame({f"x{n}": draws[n % 4]() for n in range(200)})
    problem = problem_of(table.assign(y=random.lognormal(10, 1, ROWS)))
    assert problem.training_rows == ROWS
    assert problem.table.isna().any().mean() <= 0.01


def test_a_giant_in_two_columns_is_real(flats):
    flats.loc[17, ["area", "y"]] *= 100
    assert "as missing" not in said(problem_of(flats))


def test_a_dose_is_used_but_an_index_is_not(random):
    steps, noise = np.arange(1, 41), random.normal(size=40)
    table = pd.DataFrame({"z": random.normal(size=40)})
    for y in (3 * steps + noise / 2, np.sqrt(steps) + noise, steps + 8 * noise > 20):
        assert "amount" in problem_of(table.assign(amount=steps, y=y)).roles
    sampled = np.sort(random.choice(100, 40, replace=False))
    for numbers, y in [(steps, np.sort(noise)), (steps, steps > 20), (sampled, np.sort(noise))]:
        assert "n" not in problem_of(table.assign(n=numbers, y=y)).roles
    assert "column_1" not in problem_of(table.assign(column_1=sampled, y=sampled + noise)).roles


def test_codes_are_categories_but_measurements_are_not(random):
    codes, place = np.sort(random.integers(10_000, 99_999, 15)), random.integers(15, size=ROWS)
    table = pd.DataFrame({"code": codes[place], "hour": random.integers(24, size=ROWS)})
    y = 5 * random.normal(size=15)[place] + 5 * np.sin(table["hour"] / 4) + random.normal(size=ROWS)
    assert problem_of(table.assign(y=y)).roles == {"code": "category", "hour": "number"}


def test_rows_that_must_coincide_are_told_from_copies(random):
    day = random.integers(1, 32, 600)
    days = pd.DataFrame({"day": day, "y": np.sin(day) + random.normal(size=600)})
    assert len(set(problem_of(days).clusters)) == 600
    assert len(set(problem_of(pd.concat([days] * 3)).clusters)) == 600
    coarse = days.assign(y=days["y"] > 0)
    assert len(set(problem_of(pd.concat([coarse] * 3)).clusters)) == 600
    people = pd.DataFrame({"mass": random.normal(70, 10, 60).round(2).repeat(5)})
    assert len(set(problem_of(people.assign(y=random.normal(size=300))).clusters)) <= 60


@pytest.mark.parametrize("combine", [np.add, np.multiply])
def test_a_target_worked_out_from_two_columns_is_named(random, combine):
    table = pd.DataFrame(random.uniform(1, 9, (ROWS, 3)), columns=["a", "b", "c"])
    result = chalklab.compare(
        table.assign(y=combine(table["a"], table["c"])), "y", models="polynomial"
    )
    [alarm] = [note for note in result.notes if "almost perfect" in note]
    assert [name for name in "abc" if repr(name) in alarm] == ["a", "c"]


def test_ratings_with_rare_ends_are_judged_by_accuracy(random):
    x = random.normal(size=600)
    table = pd.DataFrame({"x": x, "y": (6 + 0.4 * x + random.normal(0, 0.8, 600)).round()})
    assert problem_of(table).settings.metric == "accuracy"
