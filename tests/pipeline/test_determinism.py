"""The same inputs give the same bytes."""

import re

import pytest

pytestmark = pytest.mark.slow

RESTLESS_MODEL = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Restless(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.salt_ = hash("salt")
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])
"""


def test_the_whole_project_is_byte_identical(new_project):
    project = new_project()
    said = project.run("chalklab", "verify")
    assert int(re.search(r"All (\d+) files are identical", said)[1]) > 200
    assert not (project.root / "build").exists()


def test_verify_names_the_file_that_differs(new_project):
    project = new_project(experiments=["setosa_naive_bayes"])
    project.write("restless.py", RESTLESS_MODEL)
    project.write("conf/model/naive_bayes.yaml", "_target_: restless.Restless\n")
    said = project.run("chalklab", "verify", status=1)
    model = "build/models/mine/setosa_naive_bayes/setosa_naive_bayes.chalk"
    assert re.findall("differs: (.+)", said) == [model]


def test_adding_an_experiment_changes_no_other_and_the_seed_changes_it(
    new_project, run_stages, digests
):
    def models(experiments, seed):
        project = new_project(experiments=experiments)
        random = {"data": {"holdout": 0.3}, "model": {"ties": "random"}}
        project.set_params({"seed": seed, "classification_knn": random})
        run_stages(project.root)
        return digests(project, "build/models/mine/classification_knn")

    alone = models(["classification_knn"], seed=0)
    assert models(["nasty_naive_bayes", "classification_knn"], seed=0) == alone
    assert not models(["classification_knn"], seed=1).items() & alone.items()


def test_another_processor_changes_no_tracked_report(new_project, digests):
    def tracked(kernels):
        project = new_project(experiments=["versicolor_logistic", "sine_linear"])
        project.run("dvc", "repro", "plot", OPENBLAS_CORETYPE=kernels)
        return digests(project, "reports/scores", "reports/metrics.json"), digests(project, "build")

    (reports, build), (other_reports, other_build) = tracked("Nehalem"), tracked("Haswell")
    if build == other_build:
        pytest.skip("needs OpenBLAS on x86, to stand in for two processors")
    assert reports == other_reports
