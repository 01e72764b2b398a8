"""A user's own model, from one YAML file or an import path, through every door."""

import io

import numpy as np
import pandas as pd
import pytest

import chalklab
from chalklab.errors import ChalklabError
from chalklab.files import read_json
from chalklab.prediction.storage import needs_trust

pytestmark = pytest.mark.slow

FOREST = """\
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 10
max_depth: null
compare:
  grid: {max_depth: [2, 4]}
"""
OWN_ENCODING = """\
_target_: sklearn.pipeline.make_pipeline
_args_:
  - _target_: sklearn.compose.ColumnTransformer
    transformers: [[towns, {_target_: sklearn.preprocessing.OneHotEncoder}, [town]]]
    remainder: passthrough
  - {_target_: sklearn.linear_model.LogisticRegression, class_weight: {"yes": 2}}
"""
ODD_MODELS = """
from sklearn.linear_model import LogisticRegression

class Broken(LogisticRegression):
    def predict_proba(self, X):
        raise RuntimeError("not today")

class Unsavable(LogisticRegression):
    def fit(self, X, y):
        self.trick_ = lambda: None
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(120, 2)), columns=["a", "b"]).round(3)
    rows["town"] = random.choice(["Brno", "Łódź"], 120)
    rows["amount"] = 2 * rows["a"] + random.normal(0, 0.3, 120)
    return rows.assign(y=np.where(rows["amount"] > 0, "yes", "no"))


@pytest.mark.parametrize(
    ("target", "paths"),
    [
        (
            "y",
            "sklearn.tree.DecisionTreeClassifier sklearn.ensemble.HistGradientBoostingClassifier "
            "sklearn.neural_network.MLPClassifier sklearn.neighbors.KNeighborsClassifier "
            "sklearn.svm.SVC sklearn.linear_model.SGDClassifier lightgbm.LGBMClassifier",
        ),
        (
            "amount",
            "sklearn.ensemble.GradientBoostingRegressor sklearn.svm.SVR lightgbm.LGBMRegressor "
            "sklearn.neighbors.KNeighborsRegressor sklearn.linear_model.LassoCV",
        ),
    ],
)
def test_import_paths_are_compared_and_saved(table, tmp_path, capsys, target, paths):
    rows = table[["a", "b", "town", target]]
    result = chalklab.compare(rows, target, models=paths.split(), folds=2)
    assert set(result.models) == {*paths.split(), "baseline"}
    assert (result.scores["p_baseline"].dropna() < 0.05).all()
    assert not capsys.readouterr().out
    result.save(tmp_path / "out")
    for name, model in result.models.items():
        path = tmp_path / f"out/models/{name}.chalk"
        assert bool(needs_trust(path)) == name.startswith("lightgbm")
        loaded = chalklab.load_model(path, needs_trust(path))
        np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))


def test_a_model_that_fails_or_cannot_be_saved_spoils_no_other(table, tmp_path, monkeypatch):
    (tmp_path / "odd_models.py").write_text(ODD_MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    names = ["odd_models.Broken", "odd_models.Unsavable", "knn"]
    chalklab.compare(table[["a", "y"]], "y", models=names, folds=2).save(tmp_path / "out")
    metrics = read_json(tmp_path / "out/metrics.json")
    assert metrics["failed"] == {"odd_models.Broken": "RuntimeError: not today"}
    assert metrics["models"]["odd_models.Unsavable"]["accuracy"] > 0.8
    assert any("Unsavable is not among the saved" in note for note in metrics["notes"])
    assert (tmp_path / "out/models/knn.chalk").exists()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (["logistik"], "Did you mean 'logistic'"),
        (["sklearn.svm.SVX"], "cannot be imported"),
        (["linear"], "linear: it is not made for classification"),
    ],
)
def test_a_wrong_choice_of_models_is_one_line(table, models, message):
    with pytest.raises(ChalklabError, match=message):
        chalklab.compare(table, "y", models=models)


def test_a_forest_from_one_file_goes_everywhere(table, sandbox, monkeypatch):
    rows = table.drop(columns="amount")
    rows.to_csv(sandbox.root / "own.csv", index=False)
    sandbox.run("chalklab", "init", "trial", "--data", "own.csv", "--target", "y", "--folds", "2")
    sandbox.root /= "trial"
    sandbox.write("conf/model/forest.yaml", FOREST)
    sandbox.write("conf/model/encoded.yaml", OWN_ENCODING)

    said = sandbox.run("chalklab", "run", "-m", "data=own", "model=forest,encoded")
    assert "The best point beats the baseline" in said

    choices = "defaults: [override /data: own, override /model: forest]"
    sandbox.write("conf/experiment/trees.yaml", f"# @package _global_\n{choices}\n")
    placed = {"chapters": ["mine"], "experiments": {"trees": {"chapter": "mine", "dataset": "own"}}}
    sandbox.update_yaml("conf/pipeline.yaml", placed)
    sandbox.write("conf/theme.yaml", 'colours: ["#123abc"]')
    sandbox.run("dvc", "repro")
    assert b"%23123abc" in (sandbox.root / "reports/comparisons/own/report.html").read_bytes()
    compared = sandbox.json("reports/comparisons/own/metrics.json")
    assert {"forest", "encoded", "logistic"} < compared["models"].keys()

    answers = pd.read_csv(io.StringIO(sandbox.run("chalklab", "predict", "trees", "../own.csv")))
    assert (answers["prediction"] == rows["y"]).mean() > 0.9

    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{sandbox.root}/mlflow.db")
    [run] = mlflow.search_runs(
        filter_string="run_name = 'trees'", search_all_experiments=True, output_format="list"
    )
    served = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert list(served.predict(rows)) == list(answers["prediction"])
