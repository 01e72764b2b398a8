"""Models in MLflow load, register and serve, and answer as `chalklab predict` does."""

import json
import os
import shutil
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
import yaml
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from chalklab.data.dataset import kinds
from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.features.encoder import TableEncoder
from chalklab.pipeline.predict import predict
from chalklab.prediction.intervals import calibrate
from chalklab.prediction.storage import load_model, needs_trust, save_model
from chalklab.runs.pyfunc import _load_pyfunc
from chalklab.tracking import model_folder
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord

WARNINGS = ["", "far outside the training data: staff", "every cell is empty"]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """A folder with an untidy table, a model of it, and that model's answers for the file."""
    folder, rng, rows = tmp_path_factory.mktemp("shops"), np.random.default_rng(0), 60
    table = {
        " floor  area ": rng.choice(["15", "22", "37", ""], rows),
        "staff": rng.choice([1, 2, 5, 8, -999], rows),
        "open": rng.choice(["Yes", "No", ""], rows),
        "branch": rng.choice(["001", "002", "010"], rows),
        "since": pd.date_range("2024-01-13", periods=rows, freq="5D").strftime("%d.%m.%Y"),
        "town": rng.choice(["Łódź", "Brno", "?"], rows),
        "sales": rng.normal(size=rows),
    }
    pd.DataFrame(table).to_csv(folder / "shops.csv", index=False)
    dataset = read_table(folder / "shops.csv", target="sales")
    X, y = dataset.table.drop(columns="sales"), dataset.table["sales"]
    X["staff"] = X["staff"].replace(-999, np.nan)
    model = make_pipeline(TableEncoder(), Ridge()).fit(X, y)
    about = {"columns": kinds(X), "dialect": dataset.dialect, "task": "regression"}
    about["errors"] = calibrate(X, model[0].roles_, y.to_numpy(), model.predict(X))
    save_model(model, folder / "model.chalk", about | {"codes": {"staff": [-999]}, "floor": 0.0})
    assert model.predict(X).min() < 0 < model.predict(X).max()
    np.save(folder / "answers.npy", model.predict(X).clip(0))
    return folder


@pytest.fixture
def run_id(shops, root, client):
    """A parent run that has a model, as a comparison has its winner's."""
    child = RunRecord("shops", "ridge", tags={"best": "true"}, model=shops / "model.chalk")
    publish([RunRecord("shops", "compare", model=child.model, children=[child])], root)
    mlflow.set_tracking_uri(client.tracking_uri)
    return client.search_runs(["1"], "attributes.run_name = 'compare'")[0].info.run_id


def records_of(table):
    """Return rows as JSON has them, with the keys in a different order in each."""
    records, rng = json.loads(table.to_json(orient="records")), np.random.default_rng(0)
    return [{name: row[name] for name in rng.permutation(list(row)).tolist()} for row in records]


def unusual_rows(shops):
    """Return the rows that get `WARNINGS`."""
    rows = pd.read_csv(shops / "shops.csv").iloc[[0, 0]].assign(staff=[2, 4000])
    return rows.reset_index(drop=True).reindex(range(3))


def respelt(table):
    return table.rename(columns=lambda name: "_".join(name.upper().split()))


def test_the_command_gives_the_same_answers(shops, tmp_path):
    respelt(pd.read_csv(shops / "shops.csv", dtype=str)).to_csv(tmp_path / "new.csv", index=False)
    predict(shops / "model.chalk", tmp_path / "new.csv", tmp_path / "out.csv", ReadOptions())
    answers = pd.read_csv(tmp_path / "out.csv")["prediction"]
    np.testing.assert_allclose(answers, np.load(shops / "answers.npy"))


def test_columns_are_matched_by_name_in_every_form_of_input(shops, run_id):
    expected = np.load(shops / "answers.npy")
    table = pd.read_csv(shops / "shops.csv").iloc[:, ::-1]
    as_text = pd.read_csv(shops / "shops.csv", dtype=str, keep_default_na=False).iloc[:, ::-1]
    forms = [
        table,
        table.convert_dtypes().set_axis([7] * len(table)),
        respelt(table),
        table.to_dict("list"),
        respelt(table).to_dict(),
        {name: column.to_numpy() for name, column in table.items()},
        as_text,
        as_text.to_dict("list"),
        records_of(table),
        table.iloc[:, :0:-1].to_numpy(),  # an array is in training's order
    ]
    with_signature = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    path = str(shops / "model.chalk")
    for model in (with_signature, _load_pyfunc(path), load_model(path)):
        for rows in forms:
            np.testing.assert_allclose(model.predict(rows), expected)
        for row, answer in zip(records_of(table)[:8], expected, strict=False):
            np.testing.assert_allclose(model.predict(row), [answer])
        for name in ("staff", " floor  area "):
            with pytest.raises(ChalklabError, match=r"no column '(staff|floor)"):
                model.predict(table.drop(columns=name))
        with pytest.raises(ChalklabError, match=r"6 columns in order .* these have 7"):
            model.predict(table.to_numpy())
        with pytest.raises(ChalklabError, match="do not make a table"):
            model.predict({"staff": [1, 2], "open": ["Yes"]})


def test_parameters_ask_for_warnings_and_intervals(shops, run_id):
    model, rows = mlflow.pyfunc.load_model(f"runs:/{run_id}/model"), unusual_rows(shops)
    assert model.predict(rows, {"answers": True})["warning"].tolist() == WARNINGS
    expected = load_model(shops / "model.chalk").answers(rows, 0.8).assign(warning=WARNINGS)
    answers = model.predict(rows, {"interval": 0.8}).astype({"low": float, "high": float})
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False)
    with pytest.raises(ChalklabError, match="between 0 and 1"):
        model.predict(rows, {"interval": 80})


def test_a_model_of_the_users_own_class_loads(tmp_path, monkeypatch):
    source = "from sklearn.dummy import DummyRegressor\nclass Mine(DummyRegressor): pass"
    (tmp_path / "own_model.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    model = import_module("own_model").Mine().fit([[0]], [4])
    save_model(model, tmp_path / "own.chalk", {"columns": {"x": "number"}})
    assert needs_trust(tmp_path / "own.chalk")
    assert _load_pyfunc(str(tmp_path / "own.chalk")).predict(np.zeros((2, 1))).tolist() == [4, 4]


def test_a_model_is_described_without_its_rows_or_chalklab_from_pypi(shops, run_id, client):
    [best] = client.search_logged_models(["1"], "tags.best = 'true'")
    assert client.get_run(best.source_run_id).info.run_name == "ridge"
    model = mlflow.pyfunc.load_model(best.model_uri)
    assert list(model.input_example) == ["floor area", "staff", "open", "branch", "since", "town"]
    assert model.input_example.iloc[0].tolist() == [0, 0, False, "text", "2000-01-01", "text"]
    assert len(model.predict(model.input_example)) == 1

    folder = Path(mlflow.artifacts.download_artifacts(best.model_uri))
    lines = (folder / "requirements.txt").read_text().splitlines()
    assert f"numpy=={np.__version__}" in lines
    assert not [line for line in lines if "chalklab" in line.lower() and line[0] != "#"]


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (None, []),
        ({"url": "file:///src/chalklab", "dir_info": {}}, ["file:///src/chalklab"]),
        (
            {"url": "file:///lab.git", "vcs_info": {"vcs": "git", "commit_id": "ab12"}},
            ["git+file:///lab.git@ab12"],
        ),
    ],
)
def test_a_new_environment_gets_chalklab_from_where_this_one_did(monkeypatch, origin, expected):
    installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(model_folder, "distribution", lambda _: installed)
    files = model_folder.environment_files()
    venv, conda = (yaml.safe_load(files[name]) for name in ("python_env.yaml", "conda.yaml"))
    assert venv["dependencies"] == ["-r requirements.txt", *expected]
    pinned = files["requirements.txt"].splitlines()[1:]
    assert conda["dependencies"][-1]["pip"] == pinned + expected


def test_a_registered_model_loads_after_a_move(shops, run_id, root, client):
    mlflow.register_model(f"runs:/{run_id}/model", "shops")
    new = shutil.copytree(root, root.with_name("wykład 2"))
    shutil.rmtree(root / "mlruns")
    del os.environ["MLFLOW_TRACKING_URI"]
    publish([], new)
    mlflow.set_tracking_uri(f"sqlite:///{new}/mlflow.db")
    for uri in ("models:/shops/1", f"runs:/{run_id}/model"):
        answers = mlflow.pyfunc.load_model(uri).predict(pd.read_csv(shops / "shops.csv"))
        np.testing.assert_allclose(answers, np.load(shops / "answers.npy"))


def test_a_served_model_gives_the_same_answers(shops, run_id, mlflow_server, sandbox):
    mlflow.register_model(f"runs:/{run_id}/model", "shops")
    table = pd.read_csv(shops / "shops.csv").iloc[:, ::-1]
    as_text = pd.read_csv(shops / "shops.csv", dtype=str)
    bodies = [
        {"dataframe_split": json.loads(table.to_json(orient="split"))},
        {"inputs": as_text.fillna("").to_dict("list")},
        {"inputs": json.loads(table.iloc[:, :0:-1].to_json(orient="values"))},
        {"inputs": respelt(as_text).fillna("").to_dict("list")},
        *(
            {form: records_of(rows)}
            for form in ("dataframe_records", "inputs", "instances")
            for rows in (table, as_text, respelt(table), respelt(as_text))
        ),
    ]
    asks = [{"json": body} for body in bodies]
    asks += [{"data": (shops / "shops.csv").read_bytes(), "headers": {"Content-Type": "text/csv"}}]
    sandbox.environment["MLFLOW_TRACKING_URI"] = mlflow.get_tracking_uri()
    serve = ["models", "serve", "--model-uri=models:/shops/1", "--env-manager=local"]
    with mlflow_server(sandbox, *serve) as address:
        for ask in asks:
            reply = requests.post(f"{address}/invocations", timeout=120, **ask)
            assert reply.ok, reply.text
            np.testing.assert_allclose(reply.json()["predictions"], np.load(shops / "answers.npy"))
        unusual = {"inputs": records_of(unusual_rows(shops)), "params": {"interval": 0.9}}
        reply = requests.post(f"{address}/invocations", json=unusual, timeout=120)
        assert "NaN" not in reply.text
        answers = pd.DataFrame(reply.json()["predictions"])
        assert list(answers) == ["prediction", "low", "high", "warning"]
        assert answers["warning"].tolist() == WARNINGS
        lacking = {"dataframe_records": records_of(table.drop(columns=" floor  area "))}
        reply = requests.post(f"{address}/invocations", json=lacking, timeout=120)
        assert reply.status_code == 400
        assert "There is no column 'floor area'" in reply.json()["message"]
