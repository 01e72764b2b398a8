"""Lecture B's numbers against independent references, and its prose against changed settings."""

import re

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from chalklab.data.dataset import Dataset
from chalklab.pipeline.project import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def embedded(chapter):
    return chapter("B")


@pytest.fixture(scope="module")
def split(embedded):
    """The first 100 rows and the last 50, each as features and labels."""
    table = Dataset.load(Project(embedded.root).dataset("iris")).table
    X, y = table.iloc[:, :4].to_numpy(), table["species"].to_numpy(dtype=str)
    return (X[:100], y[:100]), (X[100:], y[100:])


def values(built, item):
    return built.findings[item]["values"]


def test_every_item_run_figure_and_erratum_is_shown(embedded):
    assert not [name for name, found in embedded.findings.items() if "left_out" in found]
    assert 'id="experiments"' not in embedded.html
    figures = [name for found in embedded.findings.values() for name in found["figures"]]
    assert sorted(re.findall(r'download="(.*?)\.svg"', embedded.body)) == sorted(figures)
    assert 'id="B-erratum-8"' in embedded.html


def test_only_setosa_is_split_off_by_one_feature(embedded):
    setosa, versicolor = values(embedded, "pair_plots")["singled_out"]
    assert setosa["split_by"] == ["petal length", "petal width"]
    assert versicolor["split_by"] == []


def test_softmax_agrees_with_scipy_and_the_lectures_overflows(embedded):
    example, erratum = values(embedded, "softmax_example"), values(embedded, "maximum_entropy")
    np.testing.assert_allclose(example["shares"], softmax([2.1, 0.5, 0.8, 0.9, 3.2]))
    np.testing.assert_allclose(erratum["corrected"]["softmax"], example["shares"])
    assert erratum["lectured"]["softmax"] == ["NaN"] * 5


def test_only_the_lectured_fit_depends_on_the_seed(embedded):
    found = values(embedded, "maximum_entropy")
    assert len({fit["intercept"] for fit in found["lectured"]["restarts"]}) == 3
    assert len({fit["intercept"] for fit in found["corrected"]["restarts"]}) == 1


def test_the_multinomial_model_agrees_with_scikit_learn(embedded, split):
    train, (X, _) = split
    found = values(embedded, "one_against_rest")["joint"]
    peer = LogisticRegression(C=1 / 0.1, solver="newton-cg", tol=1e-10)
    np.testing.assert_allclose(found["probabilities"], peer.fit(*train).predict_proba(X), atol=1e-6)


def test_masking_agrees_with_scikit_learns_regression(embedded, split):
    (X, y), _ = split
    found, indicators = values(embedded, "masking"), y[:, None] == np.unique(y)
    assert found["middle"] == "versicolor"
    for wins, features in zip(found["found"], (X[:, 2:3], X[:, 2:], X), strict=False):
        scores = LinearRegression().fit(features, indicators).predict(features)
        assert wins == np.sum(scores[y == "versicolor"].argmax(axis=1) == 1)
    assert values(embedded, "one_solve")["same_alone"]


def test_the_original_file_gives_the_reference_values(chapter, shared_data, tmp_path):
    """The notebook prints nothing. These were recomputed independently from its iris.csv."""
    (tmp_path / "iris.csv").write_bytes((shared_data / "lectures/iris.csv").read_bytes())
    built = chapter("B", raw=tmp_path)
    start, sgd, solve = (values(built, item) for item in ("at_zero", "mini_batches", "one_solve"))
    assert start["costs"] == pytest.approx([np.log(2)] * 3)
    assert start["gradients"][0] == pytest.approx([0.18, 1.3125, 0.431, 1.3965, 0.517])
    theta = [0.1755758742, 0.2561080826, 0.9254953837, -1.4746225197, -0.660603191]
    assert sgd["theta"][0] == pytest.approx(theta, abs=1e-9)
    assert sgd["accuracies"] == pytest.approx([1, 0.6, 0.98])
    column = [0.1555998867, 0.0654888582, 0.2461183509, -0.2537320867, -0.0155291933]
    assert solve["theta"][0] == pytest.approx(column, abs=1e-9)
    assert built.runs["iris_least_squares"]["parts"]["test"]["scores"]["accuracy"] == 0.88
    assert "versicolor, which does no better than always" in built.prose


def test_the_prose_follows_the_settings(embedded, chapter):
    changed = chapter(
        "B",
        params={
            "iris_sgd": {"model": {"step": 0.01, "batch_size": 25, "degree": 2}},
            "iris_least_squares": {"model": {"l2": 5}, "data": {"positive": "virginica"}},
        },
    )
    assert "step 0.001, on batches of 10 taken in file order" in embedded.prose
    assert "step 0.01, on batches of 25" in changed.prose
    assert "under the penalty λ = 5" in changed.prose
    assert "which does no better than always" in embedded.prose
    assert "which does no better than always" not in changed.prose
    assert "three classes" in changed.findings["masking"]["left_out"]
