"""Lecture A's numbers against independent references, and its prose against changed settings."""

import re

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from chalklab.data.dataset import Dataset
from chalklab.models import KNNClassifier
from chalklab.pipeline.project import Project
from chalklab.seeds import derive_seed
from lectures.A.datasets import iris

IRIS = iris(seed=0).table
PETALS = IRIS[["petal length", "petal width"]].to_numpy()
SPECIES = IRIS["species"].to_numpy(dtype=str)
LENGTH, WIDTH = PETALS.T
TERMS = np.column_stack([LENGTH**0, LENGTH, WIDTH, LENGTH**2, LENGTH * WIDTH, WIDTH**2])

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def embedded(chapter):
    return chapter("A")


@pytest.fixture(scope="module")
def changed(chapter):
    return chapter(
        "A",
        params={
            "setosa_logistic": {"model": {"degree": 1, "step": 0.1, "max_updates": 10}},
            "versicolor_logistic": {"model": {"degree": 1, "step": 0.005}},
            "nasty_logistic": {"model": {"degree": 1, "max_updates": 0}},
            "outlier_knn": {"model": {"k": 5, "p": 1}},
        },
    )


def values(built, item):
    return built.findings[item]["values"]


def test_every_item_run_figure_and_erratum_is_shown(embedded):
    assert not [name for name, found in embedded.findings.items() if "left_out" in found]
    assert 'id="experiments"' not in embedded.html
    for found in embedded.findings.values():
        for name in found["figures"]:
            assert embedded.html.count(f'download="{name}.svg"') == 1, name
    assert re.findall(r'id="A-erratum-(\d+)"', embedded.html) == list("1234567")


def test_posteriors_agree_with_scikit_learn(embedded):
    queries = values(embedded, "setosa_estimates")["queries"]
    peer = GaussianNB(var_smoothing=0).fit(PETALS, SPECIES == "setosa")
    np.testing.assert_allclose(queries["posteriors"], peer.predict_proba(queries["points"]))


def test_the_corrected_densities_are_those_of_real_flowers(embedded):
    meant = values(embedded, "misread_rows")["corrected"]
    assert all(point in PETALS.tolist() for point in meant["points"])
    rest = PETALS[SPECIES != "setosa"]
    expected = norm.pdf(meant["points"], rest.mean(axis=0), rest.std(axis=0)).prod(axis=1)
    np.testing.assert_allclose(np.array(meant["densities"])[:, 0], expected)


@pytest.mark.parametrize(("side", "species"), [("lectured", "setosa"), ("corrected", "versicolor")])
def test_each_side_of_the_first_erratum_has_its_own_labels(embedded, side, species):
    expected = [PETALS[rows].mean(axis=0) for rows in (species != SPECIES, species == SPECIES)]
    np.testing.assert_allclose(values(embedded, "wrong_labels")[side]["means"], expected)


def test_the_frames_follow_a_plain_descent(embedded):
    frames = {each["update"]: each for each in values(embedded, "moving_boundary")["frames"]}
    assert max(frames) == 10_775  # where the lecture's descent stops
    y, theta = SPECIES == "setosa", np.zeros(6)
    for update in range(1, max(frames) + 1):
        theta -= 0.1 * TERMS.T @ (expit(TERMS @ theta) - y) / len(y)
        if update in frames:
            assert frames[update]["length"] == pytest.approx(np.linalg.norm(theta[1:]))
            assert frames[update]["wrong"] == np.sum((TERMS @ theta > 0) != y)


def test_the_versicolor_descent_ends_far_above_scikit_learns_optimum(embedded):
    found, y = values(embedded, "oscillation"), SPECIES == "versicolor"
    peer = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-10).fit(TERMS[:, 1:], y)
    optimum = -peer.predict_log_proba(TERMS[:, 1:])[np.arange(len(y)), y.astype(int)].mean()
    assert found["corrected"]["cost"] == pytest.approx(optimum)
    assert found["lectured"]["reason"] == "oscillating"
    assert found["lectured"]["cost"] > 2 * optimum


def test_the_nearest_flower_agrees_with_a_plain_search(embedded):
    found = values(embedded, "nearest_flower")
    distances = np.hypot(*(PETALS - found["query"]).T)
    assert found["nearest"] == PETALS[distances.argmin()].tolist()
    assert found["distance"] == pytest.approx(distances.min())
    assert (found["rows"], found["distinct"]) == (150, len(set(map(tuple, PETALS))))
    assert values(embedded, "missing_edges")["unbounded"] > 0


def test_three_neighbours_outvote_the_outlier(embedded):
    assert values(embedded, "regions_by_k")["outlier"]["wrong"] == [0, 0] + [1] * 8


def test_the_best_k_has_the_least_validation_error(embedded):
    found = values(embedded, "error_by_k")

    rows = Dataset.load(Project(embedded.root).dataset("iris")).table
    folds = KFold(5, shuffle=True, random_state=derive_seed(0, "error_by_k", "folds"))
    X, y = rows[["petal length", "petal width"]], rows["species"].to_numpy(dtype=str)
    errors = [1 - cross_val_score(KNNClassifier(k), X, y, cv=folds).mean() for k in found["ks"]]
    np.testing.assert_allclose(found["validation"], errors)
    assert errors[found["ks"].index(found["best_k"])] == pytest.approx(min(errors))


def test_each_distance_and_tie_rule_changes_the_regions(embedded):
    for frame in values(embedded, "distances")["frames"]:
        assert (frame["changed"] > 0) == (frame["name"] != "Euclidean")
    won = values(embedded, "tie_rules")["won"]
    assert won["prior"] == [1, 0]
    assert won["random"] == pytest.approx([0.5, 0.5], abs=0.05)
    assert 0 < won["nearest"][0] < 1


def test_the_original_files_give_the_lectures_counts(chapter, shared_data, tmp_path):
    for name in "bayes_nasty.tsv", "classification.tsv":
        (tmp_path / name).write_bytes((shared_data / "lectures" / name).read_bytes())
    built = chapter("A", raw=tmp_path)
    assert "69 of 99 training rows right, exactly as many as" in built.prose
    assert "degree 2 gets 89 of 99" in built.prose
    crossings = values(built, "distant_boundary")["crossings"]
    assert crossings == pytest.approx([-1.55, 1.32], abs=0.01)
    rows = values(built, "lost_rows")
    sizes = [sum(counts) for side in ("lectured", "corrected") for counts in rows[side].values()]
    assert sizes == [99, 19, 100, 20]
    assert sum(claim["status"] == "reproduced" for claim in built.claims.values()) == 13


@pytest.mark.parametrize(
    "sentence",
    [
        "Every row is on the right side by update",
        "The cost jumps up and down",
        "are still growing when the fit stops",
        "among 151, the answer changes on",
        "a quadratic logistic boundary",
    ],
)
def test_a_change_of_settings_withdraws_what_it_made_untrue(embedded, changed, sentence):
    assert sentence in embedded.prose
    assert sentence not in changed.prose


def test_a_change_of_settings_is_explained_and_spares_the_other_claims(changed):
    assert "This run uses another distance" in changed.prose
    assert "Voronoi edge" not in description(changed, "outlier-with")
    assert "Voronoi edge" in description(changed, "classification-k1")
    assert "bayes_nasty is left out: it needs nasty_logistic" in changed.prose
    assert changed.claims["setosa.theta"]["status"] == "not checked"
    assert changed.claims["setosa.means"]["status"] == "reproduced"


def test_captions_describe_the_pictures_of_other_settings(chapter):
    built = chapter(
        "A",
        params={
            "seed": 1,
            "setosa_naive_bayes": {"data": {"features": ["sepal length", "sepal width"]}},
            "setosa_logistic": {"model": {"degree": 2, "step": 0.1, "l2": 1}},
            "versicolor_logistic": {"model": {"degree": 2, "step": 0.5}},
        },
    )
    far = values(built, "distant_boundary")
    assert f"{far['rarer']}, wins {far['its_area']:.1%} of this plane" in built.prose
    assert "and then the penalty shrinks them" in built.prose
    assert "so its step is too long" in built.prose
    # A section that only borrows a figure outlives the item that draws it.
    assert "left_out" in built.findings["setosa_estimates"]
    assert "The naive step is to take the features" in built.prose


def test_as_lectured_keeps_the_lectures_settings(embedded, changed):
    errata = [name for name, found in embedded.findings.items() if found["lectured"]]
    assert len(errata) == 7
    for name in errata:
        assert changed.findings[name] == embedded.findings[name]
        for figure in embedded.findings[name]["figures"]:
            assert description(changed, figure) == description(embedded, figure)
    assert description(changed, "versicolor-cost") != description(embedded, "versicolor-cost")


def description(built, figure):
    lines = (built.root / "build/results/A/figures.tsv").read_text("utf-8").splitlines()
    return next(line for line in lines if line.startswith(f"A/{figure}.svg"))


def test_the_outlier_changes_the_answer_at_the_star(embedded):
    found = values(embedded, "outlier")
    assert (found["answers_without"][0], found["answers_with"][0]) == ("not setosa", "setosa")


def test_stand_in_counts_are_marked_in_the_erratum(embedded):
    erratum = embedded.html.partition('id="A-erratum-2"')[2].partition("</section>")[0]
    assert erratum.count("Stand-in data: classification, bayes_nasty.</p>") == 2
