"""Each result reaches MLflow once, whatever was published, deleted or interrupted before."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType
from sklearn.dummy import DummyRegressor

from chalklab.prediction.storage import save_model
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord

PARENT = "mlflow.parentRunId"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Make the record of a sweep over some k, in which the largest wins."""
    model = tmp_path_factory.mktemp("model") / "model.chalk"
    save_model(DummyRegressor().fit([[0]], [0]), model, {"columns": {"x": "number"}})

    def make(*values, name="k"):
        points = [
            RunRecord(
                "birds",
                f"{name}={k}",
                params={"model.k": k, "seed": np.int64(0)},
                metrics={"baseline.test.r2": 0, "test.r2": k / 10},
                tags={"data.digest": "ab12"} | ({"best": "true"} if k == max(values) else {}),
                model=model,
            )
            for k in values
        ]
        return RunRecord("birds", f"sweep {values}", tags={"sweep": str(values)}, children=points)

    return make


@pytest.fixture(params=["project", "named"])
def send(request, root):
    """Publish to a project's store, or from outside a project to one that the user names."""
    if request.param == "named":
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{root}/mlflow.db"
    return lambda *records: publish(records, root if request.param == "project" else None)


def runs_in(client, experiment="birds"):
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs)
    assert {run.info.status for run in runs} <= {"FINISHED"}
    return by_name


def models_in(client):
    return client.search_logged_models([client.get_experiment_by_name("birds").experiment_id])


def test_a_reordered_sweep_adds_nothing_and_overlapping_ones_each_show_all_their_points(
    sweep, send, client, capsys
):
    for record in (sweep(1, 3), sweep(3, 1), sweep(1, 3, 5, name="K"), sweep(1, 3)):
        send(record)
    said = [line for line in capsys.readouterr().out.splitlines() if line.startswith("MLflow")]
    news = ["added 3 runs", "has every run", "added 4 runs", "has every run"]
    assert all(words in line for words, line in zip(news, said, strict=True))

    runs = runs_in(client)
    parents = {name: run.data.tags.get(PARENT) for name, run in runs.items()}
    for parent, points in [("sweep (1, 3)", "k=1 k=3"), ("sweep (1, 3, 5)", "K=1 K=3 K=5")]:
        under = {name for name in runs if parents[name] == runs[parent].info.run_id}
        assert under == set(points.split())
    assert {name for name, run in runs.items() if "best" in run.data.tags} == {"k=3", "K=5"}
    labels = {model.tags["mlflow.source.name"] for model in models_in(client)}
    assert labels == {"k=1", "k=3 (best)", "K=1", "K=3", "K=5 (best)"}


def test_a_point_with_another_result_is_another_run(sweep, send, client):
    changed = sweep(1, name="again")
    changed.name, changed.children[0].metrics["test.r2"] = "second", 0.5
    send(sweep(1), changed)
    assert runs_in(client).keys() == {"sweep (1,)", "k=1", "second", "again=1"}


@pytest.mark.parametrize("tags", [{"sweep": "k"}, {}], ids=["sweep", "comparison"])
@pytest.mark.parametrize("name", ["k=1", "sweep (1, 3)"])
def test_a_deleted_run_stays_deleted_and_is_published_afresh(sweep, send, client, name, tags):
    record = replace(sweep(1, 3), tags=tags)
    send(record)
    before = {name: run.info.run_id for name, run in runs_in(client).items()}
    client.delete_run(before[name])
    send(record)
    runs = runs_in(client)
    assert [each for each in before if runs[each].info.run_id != before[each]] == [name]
    assert client.get_run(before[name]).info.lifecycle_stage == "deleted"
    assert {runs[k].data.tags[PARENT] for k in ("k=1", "k=3")} == {runs[record.name].info.run_id}


def test_a_deleted_experiment_stays_deleted(sweep, send, client):
    send(sweep(1))
    for name, successor in [("birds", "birds (2)"), ("birds (2)", "birds (3)")]:
        deleted = client.get_experiment_by_name(name).experiment_id
        client.delete_experiment(deleted)
        send(sweep(1))
        send(sweep(1))
        assert len(runs_in(client, successor)) == 2
        assert client.get_experiment(deleted).lifecycle_stage == "deleted"
        assert len(client.search_runs([deleted], run_view_type=ViewType.DELETED_ONLY)) == 2


def test_the_experiment_that_the_user_names_gets_the_runs_and_the_link(sweep, send, client, capsys):
    send(sweep(1))
    os.environ["MLFLOW_EXPERIMENT_NAME"] = "week 3"
    for _ in range(2):
        capsys.readouterr()
        send(sweep(1))
        number = client.get_experiment_by_name("week 3").experiment_id
        link = f"http://127.0.0.1:5000/#/experiments/{number}/runs?workflowType=machine_learning"
        assert capsys.readouterr().out.split()[-1] == link
    assert len(runs_in(client, "week 3")) == len(runs_in(client)) == 2


@pytest.mark.parametrize(
    "step", ["finalize_logged_model", "log_outputs", "log_batch", "log_inputs", "set_terminated"]
)
def test_an_interrupted_run_is_finished_with_one_model(sweep, root, client, monkeypatch, step):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    point = sweep(3).children[0]
    with monkeypatch.context() as patched:
        patched.setattr(MlflowClient, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            publish([point], root)
    publish([], root)
    [run], [model] = runs_in(client).values(), models_in(client)
    assert [each.model_id for each in run.outputs.model_outputs] == [model.model_id]
    assert (model.status, model.source_run_id) == ("READY", run.info.run_id)
    assert [(each.key, each.value) for each in model.metrics] == [("test.r2", 0.3)]
    assert len(client.get_metric_history(run.info.run_id, "test.r2")) == 1


def test_a_runs_own_scores_come_first_as_logged_and_by_name(root, client):
    names = ["baseline.test.r2", "validation.r2", "compare.low", "train.r2", "test.r2"]
    publish([RunRecord("birds", "run", metrics=dict.fromkeys(names, 0.5))], root)
    logged = list(runs_in(client)["run"].data.metrics)
    assert logged[-1] == "baseline.test.r2"
    assert sorted(logged)[:2] == ["at a glance/validation.r2", "baseline.test.r2"]
    assert sorted(logged)[2:] == ["compare.low", "test.r2", "train.r2", "validation.r2"]


def test_an_artifact_may_be_in_a_folder(root, client):
    (figure := root / "figure.svg").write_text("<svg/>")
    publish([RunRecord("birds", "run", artifacts={"figures/one.svg": figure})], root)
    [found] = client.list_artifacts(runs_in(client)["run"].info.run_id, "figures")
    assert found.path == "figures/one.svg"


def test_children_are_listed_in_their_own_order(sweep, root, client):
    publish([sweep(5, 1, 3)], root)
    assert list(runs_in(client)) == ["k=5", "k=1", "k=3", "sweep (5, 1, 3)"]


def test_deleted_files_come_back(sweep, root, client):
    publish([sweep(1)], root)
    files = sorted(root.glob("mlruns/[!.]*/**/*"))
    shutil.rmtree(root / "mlruns")
    publish([sweep(1)], root)
    assert sorted(root.glob("mlruns/[!.]*/**/*")) == files
    assert (len(runs_in(client)), len(models_in(client))) == (2, 1)


@pytest.mark.parametrize("address", ["", "sqlite:///mlflow.db"])
def test_a_moved_project_keeps_its_runs(sweep, root, tmp_path, monkeypatch, address):
    old = root.rename(tmp_path / "50% done")
    publish([sweep(1)], old)
    new = old.rename(tmp_path / "wykład %41 #2?")
    monkeypatch.chdir(new)
    os.environ["MLFLOW_TRACKING_URI"] = address
    publish([sweep(1, 3)], new)
    assert list(tmp_path.iterdir()) == [new]
    assert len(list(new.glob("mlruns/*/models/*/artifacts/model.chalk"))) == 3
    with closing(sqlite3.connect(new / "mlflow.db")) as connection:
        folders = re.findall(r"'(file:[^']*)/mlruns/", "".join(connection.iterdump()))
    assert folders == [new.as_uri()] * 10  # two experiments, five runs and three models


def test_outside_a_project_the_working_directory_stays_empty(sweep, root, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for address in ("", "file:mlruns", f"sqlite:///{root}/mlflow.db"):
        os.environ["MLFLOW_TRACKING_URI"] = address
        publish([sweep(1)], None)
    assert not list((tmp_path / "work").iterdir())
    assert len(list(root.glob("mlruns/*/models/*/artifacts/model.chalk"))) == 1


def test_a_new_store_spares_the_backup_of_an_old_one(tmp_path):
    (tmp_path / "mlflow.db-backup").write_text("mine")
    publish([RunRecord("birds", "run")], tmp_path)
    assert (tmp_path / "mlflow.db-backup").read_text() == "mine"


def test_with_nothing_new_mlflow_is_not_loaded(root):
    publish([RunRecord("birds", "run")], root)
    script = """if True:
        import pathlib, sys
        from chalklab.tracking.publishing import RunRecord, publish
        publish([RunRecord("birds", "run")], pathlib.Path.cwd())
        assert not {"mlflow", "sqlalchemy"} & set(sys.modules)"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True)
    assert "has every run already" in said


def test_a_fork_publishes_and_its_errors_are_raised(tmp_path):
    script = """if True:
        import pathlib, sys
        from chalklab.errors import ChalklabError
        from chalklab.tracking.background import RunRecord, publisher
        root, runs = pathlib.Path.cwd(), [RunRecord("birds", "run")]
        with publisher(root) as publish:
            print("first")
            publish(runs)
        assert "mlflow" not in sys.modules or sys.platform != "linux"
        (root / "mlflow.db").write_text("This is no database. " * 100)
        with publisher(root) as publish:
            try:
                publish(runs)
            except ChalklabError as error:
                print(error)"""
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    first, added, _, damaged = said.decode().splitlines()
    assert (first, "added 1 run" in added, "move it away" in damaged) == ("first", True, True)
