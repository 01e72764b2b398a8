"""What `predict` and `explain --row` say of new rows, for the models that the commands save."""

import io
import os
import re
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from chalklab import compare, load_model, read_table
from chalklab.cli import main
from chalklab.data.tables import streaming
from chalklab.data.tables.formats import delimited
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import DataSettings, RunSettings
from chalklab.models import save_model
from chalklab.prediction.storage import read_about

ROWS = 300


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    """A folder with a table and two models of it, and their comparison."""
    folder, random = tmp_path_factory.mktemp("claims"), np.random.default_rng(0)
    age, smokes = random.integers(18, 65, ROWS), random.random(ROWS) < 0.3
    cost = 300 * (age - 30) + 9000 * smokes + 40 * age * random.normal(size=ROWS)
    table = {
        "Policy": [f"P-{n:04}" for n in range(ROWS)],
        "age": age,
        "smokes": np.where(smokes, "Yes", "No"),
        "weight": np.where(np.arange(ROWS) % 20, random.normal(70, 9, ROWS).round(1), -999),
        "cost": cost.clip(0).round(2),
    }
    pd.DataFrame(table).to_csv(folder / "claims.csv", index=False)
    result = compare(folder / "claims.csv", "cost", models=["linear", "knn"], folds=3)
    for name, model in result.models.items():
        save_model(model, folder / f"{name}.chalk")
    (folder / "new.csv").write_text(
        "SMOKES,policy,weight,age,visit_id,remark\n"
        "Yes,007,70,60,01,a\nNo,=2,70,18,02,b\nNo,3,70,400,,c\n,4,,,04,d\nNo,5,-999,50,05,e\n"
        "No,6,,50,06,f\n"
    )
    return folder, result


@pytest.fixture
def run(claims, monkeypatch, capsys):
    monkeypatch.chdir(claims[0])

    def command(words, status=0):
        with patch.dict(os.environ):  # `main` sets variables for good
            assert main(words.split()) == status
        return capsys.readouterr()

    return command


def table_in(text):
    return pd.read_csv(io.StringIO(text), dtype={"policy": str, "visit_id": str})


def test_answers_have_identifiers_intervals_and_warnings(run):
    written, remarks = run("predict linear.chalk new.csv --interval 0.9")
    answers = table_in(written)
    assert list(answers) == ["policy", "visit_id", "prediction", "low", "high", "warning"]
    assert answers["policy"].tolist()[:2] == ["007", "'=2"]
    assert answers["visit_id"].fillna("").tolist()[:3] == ["01", "02", ""]
    assert answers["warning"].dropna().to_dict() == {
        2: "far outside the training data: age",
        3: "every cell is empty",
    }
    assert "Marked 2 rows" in remarks
    assert answers.loc[1, ["prediction", "low"]].tolist() == [0, 0]  # the line is below 0 there
    assert (
        answers["prediction"]
        .between(answers["low"], answers["high"])
        .equals(answers["warning"].isna())
    )
    assert answers["prediction"][4] == answers["prediction"][5]  # −999 is a gap


def test_python_gives_the_commands_answers(run, claims):
    expected = table_in(run("predict linear.chalk new.csv --interval 0.8").out).iloc[:, 2:5]
    new = pd.read_csv("new.csv")
    for model in (load_model("linear.chalk"), claims[1].models["linear"]):
        assert isinstance(model, Pipeline)
        np.testing.assert_allclose(model.answers(new, 0.8).iloc[:, :3], expected)
        for rows in (new, new.to_dict("list"), new.to_dict("records")):
            np.testing.assert_allclose(model.predict(rows), expected["prediction"])
        assert model.predict(new.iloc[0]) == pytest.approx(expected["prediction"][0])
        assert model[-1].predict(model[:-1].transform(new))[1] < 0
        assert model.score(new, expected["prediction"]) == pytest.approx(1)


def test_scores_are_those_of_answers_that_are_never_negative(claims):
    _, result = claims
    predicted, actual = (result.predictions[name] for name in ("prediction_linear", "actual"))
    assert predicted.min() == 0
    assert result.scores["rmse"]["linear"] == pytest.approx(
        ((predicted - actual) ** 2).mean() ** 0.5
    )
    signed = pd.read_csv(claims[0] / "claims.csv").eval("cost = cost - 1")
    model = compare(signed, "cost", models=["linear"], folds=2).models["linear"]
    assert model.predict(signed).min() < -1000


def test_a_loaded_model_saves_as_it_was_and_forgets_on_a_new_fit(claims, tmp_path):
    model = load_model(path := claims[0] / "linear.chalk")
    save_model(model, tmp_path / "copy.chalk")
    assert (tmp_path / "copy.chalk").read_bytes() == path.read_bytes()
    assert b"P-0" not in path.read_bytes()
    assert re.search(r"^age \(standardised\) .*\nsmokes", model[-1].summary(), re.MULTILINE)
    assert model.summary() == model[-1].summary()
    table = pd.read_csv(claims[0] / "claims.csv")
    assert not clone(model).about
    assert model.fit(table, -table["cost"]).predict(table).mean() < 0
    assert "errors" not in model.about


def test_a_file_with_no_profile_still_warns_and_explains(run, tmp_path):
    about = {key: read_about("linear.chalk")[key] for key in ("columns", "dialect", "target")}
    save_model(load_model("linear.chalk").plain(), old := tmp_path / "old.chalk", about)
    assert "age" in table_in(run(f"predict {old} new.csv").out)["warning"][2]
    explained = (run(f"explain {path} new.csv --row 1").out for path in (old, "linear.chalk"))
    assert len({text.partition("\n")[2] for text in explained}) == 1
    assert "has none. Fit it again" in run(f"predict {old} new.csv --interval 0.9", 1).err


@pytest.mark.parametrize(("holdout", "folds"), [(100, 0), (100, 2), (0, 0)])
def test_a_runs_model_has_intervals_if_it_has_held_out_errors(run, tmp_path, holdout, folds):
    data = DataSettings(kind="table", target="cost", holdout=holdout)
    model = {"_target_": "sklearn.linear_model.Ridge"}
    settings = RunSettings("custom", None, 0, "claims", data, "ridge", model, {})
    fitted = Run.fit(settings, read_table("claims.csv", target="cost"))
    fitted.save(path := tmp_path / "run.chalk", fitted.cross_validate(folds) if folds else None)
    again = Run.fit(settings, fitted.dataset, path)
    assert again.result()["parts"] == fitted.result()["parts"]
    assert again.model.predict(again.train.X).min() == 0
    written, remarks = run(f"predict {path} claims.csv --interval 0.9", status=int(not holdout))
    if holdout:
        trained = len(again.train.X)
        assert read_about(path)["errors"]["ranks"][-1] == (trained if folds else ROWS - trained)
        assert written.startswith("Policy,prediction,low,high")
    else:
        assert "data.holdout above 0" in remarks


def test_a_streamed_file_gets_the_same_answers_or_none(run, tmp_path, monkeypatch):
    whole = pd.read_csv(io.StringIO(run("predict knn.chalk claims.csv --interval 0.9").out))
    monkeypatch.setattr(streaming, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(delimited, "ARROW_BYTES", 0)
    out, bad = tmp_path / "out.csv", tmp_path / "bad.csv"
    for _ in range(2):  # the second time, its identifiers must not hide that it holds predictions
        run(f"predict knn.chalk claims.csv --interval 0.9 --out {out}")
    pd.testing.assert_frame_equal(pd.read_csv(out), whole)

    bad.write_text(pd.read_csv("claims.csv").to_csv(index=False) + "P-9,4O,No,70,1\n")
    before = out.read_bytes()
    assert f"Line {ROWS + 2}" in run(f"predict knn.chalk {bad} --out {out}", 1).err
    assert not run(f"predict knn.chalk {bad}", 1).out
    assert (out.read_bytes(), sorted(tmp_path.iterdir())) == (before, [bad, out])


@pytest.mark.parametrize(("model", "number"), [("linear", 1), ("linear", 2), ("knn", 4)])
def test_the_printed_shares_add_up_to_the_prediction(run, model, number):
    predicted = table_in(run(f"predict {model}.chalk new.csv").out)["prediction"][number - 1]
    title, table, *_ = run(f"explain {model}.chalk new.csv --row {number}").out.split("\n\n")
    *terms, total = (float(line.split()[-1]) for line in table.splitlines()[1:])
    assert title.startswith(f"Row {number} (policy")
    assert [sum(terms), total] == pytest.approx([predicted] * 2, abs=0.2)
    assert ("never negative" in table) == (predicted == 0)


def test_python_explains_a_row_or_a_table(claims):
    model, new = claims[1].models["linear"], pd.read_csv(claims[0] / "new.csv")
    terms = model.explain(new.iloc[0])["cost"]
    assert terms.index.tolist() == ["a typical row", "smokes", "age", "weight"]
    assert terms.sum() == pytest.approx(model.predict(new)[0])
    np.testing.assert_allclose(model.explain(new).sum(axis=1), model.predict(new), atol=1e-9)


@pytest.mark.parametrize("name", ["linear", "additive", "boosting"])
def test_guesses_are_marked_and_their_intervals_cover_or_are_empty(run, tmp_path, name):
    random = np.random.default_rng(0)
    towns = pd.DataFrame({"town": ["Brno", "Łódź"] * 100, "x": random.uniform(0, 10, 200)})
    towns["floor"] = random.choice(["1", "2", "3+"], 200)
    towns["y"] = random.normal(size=200) + 9 * towns["x"] + 20 * towns["floor"].eq("1")
    save_model(compare(towns, "y", models=[name], folds=2).models[name], tmp_path / "m.chalk")
    (tmp_path / "new.csv").write_text(
        "town,x,floor\nbrno,2,1\nBrno,2,1.0\nOslo,1,2\n,3,2\nBrno,,2\nRiga,,4\nRiga,99,2\n"
    )
    written, remarks = run(f"predict {tmp_path}/m.chalk {tmp_path}/new.csv --interval 0.9")
    answers = table_in(written)
    assert answers["warning"].fillna("").tolist() == [
        "",
        "",
        "category not seen in training: town",
        "empty where training had no gap: town",
        "empty where training had no gap: x",
        "category not seen in training: town, floor; empty where training had no gap: x",
        "category not seen in training: town; far outside the training data: x",
    ]
    assert answers["prediction"][0] == answers["prediction"][1]
    assert answers[["low", "high"]].dropna(how="all").index.tolist() == [0, 1, 4]
    assert towns["y"][towns["floor"] == "2"].between(*answers.loc[4, ["low", "high"]]).mean() > 0.9
    assert "Marked 5 rows" in remarks
    assert "empty in 4 rows" in remarks


def test_times_follow_the_local_clock_and_folds_the_true_order():
    hours = pd.date_range("2024-01-01", periods=240, freq="h")
    offsets = np.resize([-8, 9], 240)
    local = hours + pd.to_timedelta(offsets, "h")
    stamps = [f"{time}{offset:+03}:00" for time, offset in zip(local, offsets, strict=True)]
    table = pd.DataFrame({"at": stamps, "y": 50 - 30 * np.cos(local.hour * np.pi / 12)})
    result = compare(table, "y", time="at", models=["linear"], folds=3)
    assert result.predictions["fold"].sort_index().is_monotonic_increasing
    noon = [f"2024-01-09 12:00{offset}" for offset in ("", "-08:00", "+01:00")]
    np.testing.assert_allclose(result.best.predict({"at": noon}), 80, rtol=0.02)


@pytest.mark.parametrize("other", ["large", None])
def test_a_category_that_pandas_takes_for_a_gap_gets_the_same_answer(run, tmp_path, other):
    pools = pd.DataFrame({"pool": ["None", "small", other] * 20, "x": np.arange(60) % 7})
    pools["y"] = np.random.default_rng(0).normal(size=60) + 50 * pools["pool"].eq("None")
    pools.to_csv(path := tmp_path / "pools.csv", index=False)
    save_model(model := compare(path, "y", models=["linear"], folds=2).best, tmp_path / "m.chalk")
    expected = table_in(run(f"predict {tmp_path}/m.chalk {path}").out)["prediction"]
    assert expected[0] > 20
    np.testing.assert_allclose(model.predict(pd.read_csv(path)), expected)
    warnings = model.answers({"pool": [None, None], "x": [None, 3]})["warning"]
    assert warnings.dropna().to_dict() == {0: "every cell is empty"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda cost: cost, "could be chance"),
        (lambda cost: cost + 3000, "worse by more than chance"),
        (lambda cost: cost.where(cost.index < 3), "On 3 new rows"),
        (lambda cost: "unknown", None),
        (lambda cost: "high", "were not scored"),
    ],
)
def test_rows_with_their_target_are_scored_beside_the_promise(run, claims, tmp_path, change, words):
    new = pd.read_csv("claims.csv")
    new.assign(COST=change(cost := new.pop("cost"))).to_csv(tmp_path / "new.csv", index=False)
    written, remarks = run(f"predict linear.chalk {tmp_path}/new.csv")
    predicted = table_in(written)["prediction"]
    assert len(predicted) == ROWS
    assert (words in remarks) if words else ("promised" not in remarks)
    if "chance" in remarks:
        now, promised = re.search(r"RMSE is ([\d,.]+); ([\d,.]+) was", remarks).groups()
        rmse = ((predicted - change(cost)) ** 2).mean() ** 0.5
        expected = [rmse, claims[1].scores["rmse"]["linear"]]
        assert [float(n.replace(",", "")) for n in (now, promised)] == pytest.approx(expected, 1e-3)


def test_labels_are_scored_whatever_their_case_and_by_their_frequency(run, tmp_path):
    cells = pd.DataFrame({"dose": [1, 1, 9, 9], "cured": ["no", "yes"] * 2, "n": [40, 10, 5, 45]})
    model = compare(cells, "cured", frequency="n", models=["logistic"], folds=2).best
    save_model(model, tmp_path / "m.chalk")
    (tmp_path / "new.csv").write_text(
        "dose,cured,n\n1,NO,30\n9,Yes,45\n9,no,20\n9,maybe,5\n1,NA,9\n"
    )
    remarks = run(f"predict {tmp_path}/m.chalk {tmp_path}/new.csv").err
    assert "On 100 new rows the accuracy is 75.0%; 85.0% was promised" in remarks


def test_neighbours_are_named_by_their_lines(run):
    listed = run("explain knn.chalk claims.csv --row 2").out.split("\n\n")[-1]
    neighbours = pd.read_csv(io.StringIO(listed), sep=r"\s+")
    assert neighbours.loc[0, ["line", "distance"]].tolist() == [3, 0]
    in_file = pd.read_csv("claims.csv").iloc[neighbours["line"] - 2]
    np.testing.assert_allclose(neighbours[["cost", "age"]], in_file[["cost", "age"]], rtol=1e-5)


def test_a_classifier_states_its_threshold_and_refuses_an_interval(run, tmp_path):
    model = compare("claims.csv", "smokes", models=["logistic"], folds=2, cost="9:1").best
    save_model(model, path := tmp_path / "smokes.chalk")
    written, remarks = run(f"predict {path} claims.csv")
    answers, threshold = pd.read_csv(io.StringIO(written)), model.about["threshold"]
    assert f"'Yes' where its probability is above the threshold of {threshold:.3g}" in remarks
    assert (answers["prediction"] == "Yes").equals(answers["probability_Yes"] > threshold)
    assert "log-odds against" in run(f"explain {path} claims.csv --row 1").out
    assert "gives classes" in run(f"predict {path} claims.csv --interval 0.9", 1).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("predict linear.chalk new.csv --out a/b.csv --interval 90", "--interval must be between"),
        ("predict linear.chalk new.csv --out a/b.csv --interval 0.999", "at most 0.9966"),
        ("explain linear.chalk new.csv --row 0", "--row counts from 1"),
        ("explain linear.chalk new.csv --row 7", "only 6 rows"),
        ("explain linear.chalk new.csv", "--row must say which"),
        ("explain linear.chalk two words --row 1", "--row takes one table"),
        ("explain linear.chalk absent.csv --row 1", "does not exist"),
        ("explain linear.chalk word", "not trained on text"),
    ],
)
def test_a_wrong_option_gets_one_line_and_changes_no_file(run, claims, words, message):
    before = sorted(claims[0].iterdir())
    written, error = run(words, 1)
    assert (written, error.count("\n"), sorted(claims[0].iterdir())) == ("", 1, before)
    assert message in error
