"""What each release stored in a project opens whole, after a move, and answers as it did.

An archive holds two comparisons' folders, their models' answers for new.csv, and the MLflow store.
Never regenerate one.
"""

import json
import os
import tarfile
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations

import chalklab
from chalklab.cli import main
from chalklab.tracking.migrations import drop_signature_inputs
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord

STORED = Path(__file__).parents[1] / "prediction" / "stored"
TARGETS = {"1": "sales", "2": "late"}  # by the experiment's number


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request, tmp_path, monkeypatch):
    with tarfile.open(STORED / f"release-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return request.param


def runs_in_store():
    mlflow.set_tracking_uri(f"sqlite:///{Path.cwd()}/mlflow.db")
    runs = mlflow.MlflowClient().search_runs(list(TARGETS))
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    return {run.info.run_id: run.data.to_dictionary() for run in runs}


def assert_same(predicted, path):
    expected = pd.read_csv(path)["prediction"]
    pd.testing.assert_series_equal(pd.Series(predicted), expected, check_names=False, rtol=1e-9)


@pytest.mark.parametrize("target", TARGETS.values())
def test_a_comparisons_models_keep_their_answers(release, target):
    for path in Path(target, "models").iterdir():
        expected = pd.read_csv(f"answers/{target}/{path.stem}.csv")
        options = ["--interval=0.8"] if "low" in expected else []
        model = target if path.stem == "best" else str(path)
        assert not main(["predict", model, "new.csv", "--out=now.csv", *options])
        now, expected = pd.read_csv("now.csv"), expected.drop(columns="warning", errors="ignore")
        if options:  # guesses no longer get an interval that may not cover
            expected.loc[now["warning"].notna(), ["low", "high"]] = None
        assert set(now["warning"].dropna().index) <= {1, 3}
        pd.testing.assert_frame_equal(now[list(expected)], expected, rtol=1e-9)
    assert not main(["explain", target, "new.csv", "--row=1"])
    chalklab.load_model(path).answers(pd.read_csv("new.csv"))


def test_a_comparisons_folder_can_be_written_again(release):
    pd.read_csv("new.csv").assign(sales=range(12)).iloc[list(range(12)) * 3].to_csv("more.csv")
    Path("sales/notes.txt").write_text("mine")
    chalklab.compare("more.csv", "sales", models=["linear"], folds=2).save(Path("sales"))
    assert Path("sales/notes.txt").read_text() == "mine"
    assert not Path("sales/models/knn.chalk").exists()


def test_the_store_keeps_its_runs_and_its_models_load_and_serve(release):
    before, new = runs_in_store(), pd.read_csv("new.csv", keep_default_na=False)
    publish([RunRecord(mlflow.get_experiment("1").name, "new")], Path.cwd())
    after = runs_in_store()
    assert len(after) == len(before) + 1
    assert {run_id: after[run_id] for run_id in before} == before

    client = mlflow.MlflowClient()
    for number, target in TARGETS.items():
        runs = {run.info.run_name: run.info.run_id for run in client.search_runs([number])}
        [parent] = [name for name in runs if name.startswith("compare")]
        assert "<html" in mlflow.artifacts.load_text(f"runs:/{runs[parent]}/report.html")
        best = runs[json.loads(Path(target, "metrics.json").read_bytes())["best"]]
        mlflow.register_model(f"runs:/{best}/model", target)
        for uri in (f"runs:/{best}/model", f"models:/{target}/1"):
            model = mlflow.pyfunc.load_model(uri)
            assert_same(model.predict(new), f"answers/{target}/best.csv")
        as_text = new.astype(str).to_dict("list")
        for body in ({"inputs": as_text}, {"dataframe_records": new.to_dict("records")}):
            schema = model.metadata.get_input_schema()
            reply = invocations(json.dumps(body), "application/json", model, schema)
            assert_same(json.loads(reply.response)["predictions"], f"answers/{target}/best.csv")


@pytest.mark.parametrize("release", ["0.2.0"], indirect=True)
def test_an_upgraded_model_takes_any_spelling(release):
    assert drop_signature_inputs(Path.cwd()) > 2
    assert drop_signature_inputs(Path.cwd()) == 0
    publish([], Path.cwd())
    runs_in_store()
    [best] = mlflow.MlflowClient().search_logged_models(["1"], "tags.best = 'true'")
    rows = pd.read_csv("new.csv", keep_default_na=False).rename(columns=str.upper)
    assert_same(mlflow.pyfunc.load_model(best.model_uri).predict(rows), "answers/sales/best.csv")
