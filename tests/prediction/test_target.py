"""Exposure, bounds and medians, through Python, MLflow's loader and its server's parser."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.pyfunc.scoring_server import invocations
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from chalklab.cli import main
from chalklab.errors import ChalklabError
from chalklab.features.encoder import TableEncoder
from chalklab.prediction.intervals import calibrate
from chalklab.prediction.profile import profile_of
from chalklab.prediction.storage import load_model, save_model
from chalklab.tracking.model_folder import write_model

ROLES = {"x": "number"}
X = pd.DataFrame({"x": np.linspace(0, 10, 400)})


@pytest.fixture
def doors(tmp_path):
    """Save a line through the points with these notes. Return it as loaded, logged and served."""

    def open_all(y, **notes):
        steps = make_pipeline(TableEncoder(), LinearRegression()).fit(X, y)
        errors = calibrate(X, ROLES, y, steps.predict(X), counts=notes.get("counts", False))
        about = {"columns": ROLES, "profile": profile_of(X, ROLES), "errors": errors}
        save_model(steps, tmp_path / "m.chalk", about | {"task": "regression"} | notes)
        (tmp_path / "logged").mkdir()
        write_model(tmp_path / "m.chalk", tmp_path / "logged", "run", "model")
        logged = mlflow.pyfunc.load_model(tmp_path / "logged", suppress_warnings=True)

        def served(rows, **params):
            body = json.dumps({"inputs": rows, "params": params})
            reply = invocations(body, "application/json", logged, None).response
            assert "NaN" not in reply
            return json.loads(reply)["predictions"]

        return load_model(tmp_path / "m.chalk"), logged, served

    return open_all


def test_a_count_is_its_rate_times_the_new_rows_exposure(doors):
    counts = np.random.default_rng(0).poisson(1 + X["x"]).astype(float)
    model, logged, served = doors(counts, exposure="years", floor=0.0, counts=True)
    rows = {"x": [4, 4, 4, 4], "Years": [1, 0.5, 0, 100]}
    expected = model.plain().predict(pd.DataFrame({"x": [4]})) * rows["Years"]
    for predicted in (model.predict(rows), logged.predict(rows), served(rows)):
        np.testing.assert_allclose(predicted, expected)
    np.testing.assert_allclose(model.explain(rows).sum(axis=1), expected, atol=1e-9)
    limits = model.answers(rows, 0.9)[["low", "high"]].to_numpy()
    assert (limits == limits.round()).all()
    assert limits[2].tolist() == [0, 0]
    assert limits[3, 0] < expected[3] - 2 * expected[3] ** 0.5
    assert list(logged.input_example) == ["x", "years"]
    for bad, words in [(-1, "It is -1 at"), (None, "It is empty at")]:
        with pytest.raises(ChalklabError, match=words):
            model.predict({"x": [4, 4], "years": [1, bad]})
    with pytest.raises(ChalklabError, match="no column 'years'"):
        model.predict({"x": [4]})


def test_a_percentage_and_its_interval_stay_within_bounds(doors):
    y = (16 * X["x"].to_numpy() - 30 + np.resize([-9, 4, 5], 400)).clip(0, 100)
    model, _, served = doors(y, floor=0.0, ceiling=100.0)
    rows = {"x": [-1, 5, 8.5, 12, 99]}
    answers = pd.DataFrame(served(rows, interval=0.95))
    assert answers["prediction"].tolist() == model.predict(rows).tolist()
    assert answers["prediction"][[0, 3, 4]].tolist() == [0, 100, 100]
    assert (answers["low"].min(), answers["high"].max()) == (0, 100)
    assert answers["high"].isna().tolist() == [False] * 4 + [True]
    np.testing.assert_allclose(model.explain(rows).sum(axis=1), answers["prediction"], atol=1e-9)


def test_every_door_says_that_a_median_is_one(doors, tmp_path, monkeypatch, capsys):
    model, logged, served = doors(X["x"].to_numpy() ** 2, statistic="median")
    for door in (model.predict, model.explain, logged.predict, served):
        with pytest.warns(UserWarning, match="predicts medians"):
            door({"x": [1]})
    assert served({"x": [1]}, answers=True)[0]["statistic"] == "median"
    assert logged.metadata.get_output_schema().input_names() == ["median"]
    monkeypatch.chdir(tmp_path)
    X[:1].to_csv("new.csv", index=False)
    for options in (
        ["predict", "--out=out.csv"],
        ["predict", "--out=out.csv"],
        ["explain", "--row=1"],
    ):
        assert not main([options[0], "m.chalk", "new.csv", options[1]])
        assert "predicts medians" in "".join(capsys.readouterr())
    assert pd.read_csv("out.csv")["statistic"].tolist() == ["median"]
