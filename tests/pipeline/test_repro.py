"""What a real `dvc repro` reruns after each kind of edit."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import chalklab

pytestmark = pytest.mark.slow

KNN, BAYES, LOGISTIC = "classification_knn", "setosa_naive_bayes", "setosa_logistic"
ALWAYS = {"fingerprint", "publish"}

OWN_MODEL = """
from sklearn.base import BaseEstimator, ClassifierMixin
import numpy as np

from .choice import POSITION

class Stubborn(ClassifierMixin, BaseEstimator):
    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[POSITION + self.shift])
"""


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project(experiments=[KNN, BAYES, LOGISTIC])
    project.write("requirements.lock", "numpy==2\n")
    project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "project")


@pytest.fixture
def own_code(project):
    """Give the project a copy of Chalklab to edit."""
    shutil.copytree(Path(chalklab.__file__).parent, project.root / "src/chalklab")
    project.environment["PYTHONPATH"] = "src"


def rerun(project):
    """Run `dvc repro`, and return the stages that it ran, but for those that always run."""
    return set(re.findall(r"Running stage '(.+)':", project.run("dvc", "repro"))) - ALWAYS


def trained(stages):
    return {stage.removeprefix("train@") for stage in stages if stage.startswith("train@")}


def append(project, name, text):
    project.write(name, (project.root / name).read_text("utf-8") + text)


def mlflow_runs(project):
    with closing(sqlite3.connect(project.root / "mlflow.db")) as store:
        return sorted(store.execute("SELECT name, status FROM runs"))


def test_repeating_runs_nothing_and_a_deleted_store_comes_back(project):
    runs = mlflow_runs(project)
    assert runs == [(name, "FINISHED") for name in sorted(project.json("reports/metrics.json"))]
    assert rerun(project) == set()
    assert mlflow_runs(project) == runs
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlruns")
    assert rerun(project) == set()
    assert mlflow_runs(project) == runs
    assert len(list(project.root.glob("mlruns/*/*/artifacts/boundary.png"))) == len(runs)


def test_a_setting_retrains_its_own_model_alone_and_shows_in_the_diffs(project):
    picture = project.root / f"reports/figures/runs/{KNN}.boundary.png"
    before = picture.read_bytes()
    project.replace("params.yaml", "k: 3", "k: 1")
    stages = rerun(project)
    assert (trained(stages), "compose" in stages) == ({KNN}, False)
    assert picture.read_bytes() != before
    assert project.json("reports/metrics.json")[KNN]["train"]["accuracy"] == 1  # 1-NN memorises

    params = json.loads(project.run("dvc", "params", "diff", "--json"))
    assert params["params.yaml"][f"{KNN}.model.k"] == {"old": 3, "new": 1, "diff": -2}
    metrics = json.loads(project.run("dvc", "metrics", "diff", "--json"))
    assert metrics[f"reports/scores/{KNN}.json"]["accuracy"]["new"] == 1
    assert all(KNN in path for path in metrics)


def test_a_model_file_in_conf_retrains_the_experiments_that_use_it(project):
    project.replace("conf/model/logistic.yaml", "l2: 0.0", "l2: 0.5")
    assert trained(rerun(project)) == {LOGISTIC}
    params = json.loads(project.run("dvc", "params", "diff", "--json"))
    assert params["reports/settings.json"][f"{LOGISTIC}.model.l2"]["new"] == 0.5


def test_raw_data_replaces_its_stand_in_and_gives_way_to_it_again(project):
    before = project.json("reports/metrics.json")
    rows = [f"{row % 2}\t{row / 10 + 0.01}\t{row % 2 + 0.01}\n" for row in range(12)]
    project.write("data/raw/classification.tsv", "".join(rows))
    assert trained(rerun(project)) == {KNN}
    found = project.json("reports/metrics.json")[f"{KNN}.corrected"]
    assert (found["data"], found["train"]["rows"]) == ("original", 12)
    (project.root / "data/raw/classification.tsv").unlink()
    rerun(project)
    assert project.json("reports/metrics.json") == before


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("models/knn.py", {f"train@{KNN}", "evaluate@mine"}),
        ("report/templates/style.css", {"book"}),
    ],
)
def test_an_edit_to_the_code_reruns_what_imports_it(project, own_code, module, expected):
    append(project, f"src/chalklab/{module}", "\n")
    assert {name for name in rerun(project) if "prepare@" not in name} == {"configure", *expected}


def test_an_edit_to_the_lock_reruns_everything(project):
    append(project, "requirements.lock", "scipy==1\n")
    assert (
        rerun(project) == set(project.run("dvc", "stage", "list", "--name-only").split()) - ALWAYS
    )


def test_a_removed_experiment_leaves_nothing_behind(project):
    places = {KNN: {"chapter": "mine", "dataset": "classification"}}
    project.update_yaml(
        "conf/pipeline.yaml", {"experiments": places, "datasets": ["classification"]}
    )
    assert trained(rerun(project)) == set()
    files = [path for top in ("build", "reports") for path in (project.root / top).rglob("*.*")]
    assert [path for path in files if b"setosa" in path.name.encode() + path.read_bytes()] == []


def test_a_users_own_class_and_table_take_yaml_alone_and_follow_their_code(project):
    project.write("mine/__init__.py", "")
    project.write("mine/choice.py", "POSITION = 0\n")
    project.write("mine/stubborn.py", OWN_MODEL)
    pets = [f"{row},5;{'cat' if row % 4 else 'dog'}\n" for row in range(20)]
    project.write("data/raw/pets.csv", "Weight;Pet\n" + "".join(pets))
    project.write("conf/data/pets.yaml", "source: {path: pets.csv}\ntarget: pet\n")
    project.write("conf/model/stubborn.yaml", "_target_: mine.stubborn.Stubborn\n")
    choices = "defaults: [override /data: pets, override /model: stubborn]\n"
    project.write("conf/experiment/pets.yaml", f"# @package _global_\n{choices}")
    project.replace("conf/pipeline.yaml", "datasets:\n", "datasets:\n- pets\n")
    placed = "experiments:\n  pets: {chapter: mine, dataset: pets}\n"
    project.replace("conf/pipeline.yaml", "experiments:\n", placed)
    assert trained(rerun(project)) == {"pets"}
    assert project.json("reports/metrics.json")["pets"]["train"]["accuracy"] == 0.75
    assert 'id="run-pets"' in (project.root / "reports/index.html").read_text("utf-8")

    project.write("mine/choice.py", "POSITION = 1  # the dogs\n")  # the model file is the same
    assert trained(rerun(project)) == {"pets"}
    assert project.json("reports/metrics.json")["pets"]["train"]["accuracy"] == 0.25

    refusal = project.run("chalklab", "predict", "pets", "data/raw/pets.csv", status=1)
    assert "mine.stubborn.Stubborn" in refusal
    trust = ["--trust", "mine.stubborn.Stubborn"]
    assert (
        project.run("chalklab", "predict", "pets", "data/raw/pets.csv", *trust).count("dog") == 20
    )


def test_a_mistyped_key_stops_before_any_work(project):
    project.replace("params.yaml", "k: 3", "kk: 3")
    output = project.run("dvc", "repro", status=255)
    assert (
        f"experiment {KNN}: model.kk is not a setting of KNNClassifier. Did you mean 'k'?" in output
    )
    assert re.findall(r"Running stage '(.+)':", output) == ["fingerprint", "configure"]


def test_a_fresh_clone_computes_every_stage(built, tmp_path):
    built.run("git", "clone", "--quiet", ".", tmp_path / "clone")
    clone = type(built)(tmp_path / "clone")
    clone.environment |= {"CHALKLAB_WARM": "0"}
    assert rerun(clone) == set(clone.run("dvc", "stage", "list", "--name-only").split()) - ALWAYS
    assert clone.run("git", "status", "--short") == ""  # cold stages give the warm ones' bytes


def test_dvcs_own_views_show_the_results(project):
    graph = project.run("dvc", "dag", "--dot")
    assert f'"prepare@iris" -> "train@{BAYES}"' in graph
    assert '"check" -> "book"' in graph
    assert re.search(
        rf"{BAYES}.json +1.0 +0.66667 .* 150 training", project.run("dvc", "metrics", "show")
    )
    project.run("dvc", "plots", "show")
    page = (project.root / "dvc_plots/index.html").read_text("utf-8")
    assert f'"run": "{LOGISTIC}"' in page
    assert f"{KNN}.boundary.png" in page


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm process")
def test_stages_share_a_warm_process_with_a_shell_in_between(project, own_code, tmp_path):
    shell = tmp_path / "shell"  # it stays the stage's parent, as dash does
    shell.write_text('#!/bin/sh\neval "$2"\nexit $?\n')
    shell.chmod(0o755)
    note = "    print('salt', hash('a'))\n"  # each new interpreter salts its hashes afresh
    for stage in ("evaluate", "plot"):
        name = f"src/chalklab/pipeline/stages/{stage}.py"
        text = (project.root / name).read_text("utf-8")
        project.write(name, re.sub(r"(?m)^def main.*\n", lambda line: line[0] + note, text))
    said = project.run("dvc", "repro", SHELL=str(shell), PYTHONHASHSEED="random")
    first, second = re.findall(r"salt (\S+)", said)
    assert first == second
