"""What reaches MLflow, in the project's store and on a server."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

from chalklab.files import digest_path, files_below
from chalklab.prediction.storage import load_model

RUN = ["chalklab", "run", "-m", "experiment=classification_knn"]
SECRET = "hunter2"


def runs_at(address):
    client = MlflowClient(address)
    experiments = [each.experiment_id for each in client.search_experiments()]
    runs = client.search_runs(experiments)
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs)
    return client, by_name


def local(project):
    return f"sqlite:///{project.root}/mlflow.db"


@pytest.fixture
def pyfunc():
    """Load a run's model as the docs say."""

    def load(address, run):
        mlflow.set_tracking_uri(address)
        return mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")

    yield load
    mlflow.set_tracking_uri(None)


@pytest.mark.slow
def test_runs_can_be_compared_and_their_models_loaded(knn_project, pyfunc):
    project = knn_project
    project.run(*RUN, "model=knn,logistic")
    client, runs = runs_at(local(project))
    pipeline, knn, logistic = (
        runs[name] for name in ("classification_knn", "model=knn", "model=logistic")
    )

    parent = runs["sweep model (classification_knn)"]
    assert {run.data.tags["mlflow.parentRunId"] for run in (knn, logistic)} == {parent.info.run_id}
    [winner] = (name for name, run in runs.items() if run.data.tags.get("best") == "true")
    assert winner == parent.data.tags["best"]
    assert {run.info.experiment_id for run in runs.values()} == {pipeline.info.experiment_id}
    scores = {k.removeprefix("at a glance/"): v for k, v in pipeline.data.metrics.items()}
    assert scores.items() <= knn.data.metrics.items()
    assert logistic.data.metrics.keys() == knn.data.metrics.keys() | {"cost"}
    assert pipeline.data.params == knn.data.params
    assert (knn.data.params["model.k"], logistic.data.params["model"]) == ("3", "logistic")
    costs = sorted(
        (each.step, each.value) for each in client.get_metric_history(logistic.info.run_id, "cost")
    )
    assert costs[0] == (0, pytest.approx(np.log(2)))  # zero weights give each class a half
    assert costs[-1][1] < costs[0][1]

    digest = digest_path(project.root / "build/data/classification.parquet")
    commits = project.run("git", "rev-parse", "HEAD~", "HEAD").split()
    for run, commit in [(pipeline, commits[0]), (parent, commits[1]), (knn, commits[1])]:
        assert run.data.tags["mlflow.source.git.commit"] == commit
        assert (run.data.tags["data.origin"], run.data.tags["data.digest"]) == ("stand-in", digest)
        assert [each.dataset.digest for each in run.inputs.dataset_inputs] == [digest[:8]]
    for run in (pipeline, knn, logistic):
        assert "boundary.png" in [each.path for each in client.list_artifacts(run.info.run_id)]

    rows = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (200, 2)), columns=["x1", "x2"])
    ours = load_model(next(project.root.glob("build/models/*/*/classification_knn.chalk"))).predict(
        rows
    )
    assert len(set(ours)) == 2
    for run in (pipeline, knn):
        model = pyfunc(local(project), run)
        np.testing.assert_array_equal(model.predict(rows[["x2", "x1"]].assign(other="a")), ours)


@pytest.mark.slow
def test_a_compared_model_takes_the_table_as_pandas_reads_it(knn_project, pyfunc):
    project, rng = knn_project, np.random.default_rng(0)
    member, days = (
        rng.random(60) < 0.5,
        pd.Series(pd.date_range("2024-01-13", periods=60, freq="5D")),
    )
    table = {
        " Size ": rng.choice(["1,5", "2,25", "3,75", "-"], 60),
        "member": np.where(member, "yes", "no"),
        "joined": days.dt.strftime("%d.%m.%Y"),
        "town": rng.choice(["Łódź", "Brno", "?", ""], 60),
        "stays": np.where(member ^ (rng.random(60) < 0.2), "stays", "leaves"),
    }
    pd.DataFrame(table).to_csv(project.root / "club.csv", sep=";", index=False)
    two = ["--models", "logistic", "knn"]
    project.run("chalklab", "compare", "club.csv", "--target=stays", "--out=club", *two)
    project.run("chalklab", "predict", "club", "club.csv", "--out=answers.csv")

    client, runs = runs_at(local(project))
    best = runs[project.json("club/metrics.json")["best"]]
    [tagged] = client.search_logged_models([best.info.experiment_id], "tags.best = 'true'")
    assert tagged.source_run_id == best.info.run_id
    assert min(best.data.metrics) == "at a glance/validation.accuracy"
    assert best.data.metrics["baseline.validation.balanced_accuracy"] == pytest.approx(0.5)
    rows = pd.read_csv(project.root / "club.csv", sep=";")
    expected = pd.read_csv(project.root / "answers.csv")["prediction"]
    assert expected.nunique() == 2
    for run in (best, runs["compare stays"]):
        assert list(pyfunc(local(project), run).predict(rows)) == list(expected)


def assert_no_secret(project, *said):
    assert SECRET not in "".join(said)
    for name in files_below(project.root):
        assert SECRET.encode() not in (project.root / name).read_bytes(), name


@pytest.mark.slow
def test_a_server_that_was_down_gets_the_runs_later(
    knn_project, port, mlflow_server, pyfunc, tmp_path, digests
):
    project, team = knn_project, knn_project.copy(tmp_path / "team")
    store = digests(project, "mlflow.db")
    project.environment["MLFLOW_TRACKING_URI"] = f"http://ada:{SECRET}@127.0.0.1:{port}"
    down = project.run(*RUN, "model.k=1,2")
    assert f"could not publish to MLflow at http://127.0.0.1:{port} (Connection refused)" in down

    with mlflow_server(team, "server", "--backend-store-uri=sqlite:///team.db") as address:
        up = project.run("dvc", "repro")
        again = project.run(*RUN, "model.k=1,2")
        _, runs = runs_at(address)
        assert [run.info.status for run in runs.values()] == ["FINISHED"] * 5
        assert len(pyfunc(address, runs["k=2"]).predict({"x1": 0, "x2": 0})) == 1
    assert "added 5 runs" in up
    assert "has every run already" in again
    assert f"{address}/#/experiments/1/runs?workflowType=machine_learning" in again
    assert digests(project, "mlflow.db") == store
    assert_no_secret(project, down, up, again, *(str(run.to_dictionary()) for run in runs.values()))
