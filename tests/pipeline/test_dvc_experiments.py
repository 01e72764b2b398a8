"""DVC's own experiment and storage commands, on a real project."""

import csv
import shutil

import pytest

pytestmark = pytest.mark.slow

K = "classification_knn.model.k"


def experiments(project):
    """Return each experiment's k and training accuracy, as `dvc exp show` has them."""
    rows = csv.DictReader(project.run("dvc", "exp", "show", "--csv").splitlines())
    columns = [f"params.yaml:{K}", "reports/scores/classification_knn.json:accuracy"]
    return {
        row["Experiment"]: [float(row[name]) for name in columns]
        for row in rows
        if row["Experiment"]
    }


def test_exp_run_in_the_workspace(knn_project):
    knn_project.run("dvc", "exp", "run", "--name=nearest", "-S", f"{K}=1")
    assert experiments(knn_project) == {"nearest": [1, 1]}  # each row is its own nearest
    assert knn_project.json("reports/metrics.json")["classification_knn"]["train"]["accuracy"] == 1


@pytest.mark.parametrize("where", ["--temp", "--queue"])
def test_exp_run_elsewhere_has_the_raw_data_and_publishes_at_home(
    knn_project, digests, stored_runs, where
):
    project = knn_project
    rows = [f"{n % 2}\t{n / 10:.1f}\t{n * n % 7 / 7:.2f}\n" for n in range(12)]
    project.write("data/raw/classification.tsv", "".join(rows))  # which git ignores
    before = digests(project, "build", "reports", "params.yaml", "dvc.lock")

    project.run("dvc", "exp", "run", where, "--name=nearest", "-S", f"{K}=1")
    if where == "--queue":
        try:
            project.run("dvc", "exp", "run", "--run-all")
        finally:
            project.run("dvc", "queue", "stop")

    assert experiments(project) == {"nearest": [1, 1]}
    assert digests(project, "build", "reports", "params.yaml", "dvc.lock") == before
    assert len(stored_runs(project)) == 4  # the experiment and its variant, before and now
    project.run("dvc", "exp", "apply", "nearest")
    assert project.json("reports/metrics.json")["classification_knn"]["data"] == "original"


def test_push_and_pull_with_a_folder(knn_project, digests, tmp_path):
    project = knn_project
    results = digests(project, "build", "reports")
    project.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "shelf")
    project.run("dvc", "push")
    project.commit()
    project.run("git", "clone", "--quiet", ".", tmp_path / "clone")
    shutil.rmtree(project.root)
    project.root = tmp_path / "clone"

    project.run("dvc", "pull")
    said = project.run("dvc", "repro")
    assert digests(project, "build", "reports") == results
    assert said.count("Running stage") == 2  # fingerprint and publish, which always run
    assert "added 2 runs" in said
