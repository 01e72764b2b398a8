"""The names in `import chalklab`, from a script and from a notebook."""

from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient

import chalklab
from chalklab.errors import ChalklabError
from chalklab.models import KNNClassifier

NOTEBOOK = [
    "import chalklab\niris = chalklab.load_dataset('iris')\niris",
    "result = chalklab.compare(iris.table, target='species', folds=2, models='knn')\nresult",
    "result.best",
    "result.save('out')\nchalklab.load_model('out/models/best.chalk')",
    "from chalklab.models import LinearModel\nLinearModel().fit([[0], [1], [3]], [0, 1, 2])",
    "%matplotlib inline\n"
    "chalklab.plot_boundary(result.best, iris.table.iloc[:, :4], iris.table['species']);",
]


@pytest.fixture(scope="module")
def iris():
    return chalklab.load_dataset("iris").table


def test_compare_returns_its_results_and_writes_nothing(iris, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = iris.set_axis([f"flower {n}" for n in range(150)])
    before = rows.copy()
    result = chalklab.compare(rows, target="species", folds=3, models=["logistic", "naive_bayes"])
    assert not list(tmp_path.iterdir())
    pd.testing.assert_frame_equal(rows, before)

    held_out = result.predictions
    assert list(held_out.index) == list(rows.index)
    assert list(held_out["actual"]) == list(rows["species"])
    assert set(held_out["fold"]) == {1, 2, 3}
    for name, accuracy in result.scores["accuracy"].items():
        assert (held_out[f"prediction_{name}"] == held_out["actual"]).mean() == pytest.approx(
            accuracy
        )
    assert result.beats_baseline
    assert result.best is result.models[result.scores.index[0]]
    assert np.mean(result.best.predict(rows) == rows["species"]) > 0.9


def test_a_frame_and_its_file_give_the_same_scores(iris, tmp_path):
    iris.to_csv(tmp_path / "iris.csv", index=False)
    options = {"target": "species", "folds": 2, "models": "naive_bayes"}
    ours, theirs = (chalklab.compare(data, **options) for data in (iris, tmp_path / "iris.csv"))
    pd.testing.assert_frame_equal(ours.scores, theirs.scores)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda iris: chalklab.compare(iris, "species", fold=3), "Did you mean 'folds'"),
        (lambda iris: chalklab.compare(iris.to_numpy(), "species"), "DataFrame or a path"),
        (lambda iris: chalklab.load_dataset("irys"), "Did you mean 'iris'"),
        (lambda iris: chalklab.plot_boundary(None, iris, iris["species"]), "columns of numbers"),
    ],
)
def test_mistakes_are_named(iris, call, message):
    with pytest.raises(ChalklabError, match=message):
        call(iris)


def test_a_boundary_goes_on_the_axes_given(iris):
    X, y = iris[["petal length", "petal width"]], iris["species"]
    axes = Figure().add_subplot()
    assert chalklab.plot_boundary(KNNClassifier().fit(X, y), X, y, ax=axes) is axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("petal length", "petal width")
    assert [text.get_text() for text in axes.get_legend().texts] == sorted(set(y))


@pytest.mark.slow
def test_everything_displays_in_a_notebook(sandbox, monkeypatch):
    monkeypatch.setenv("PATH", sandbox.environment["PATH"])
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, NOTEBOOK)))
    NotebookClient(notebook, resources={"metadata": {"path": sandbox.root}}).execute()
    shown = [cell.outputs[-1]["data"] for cell in notebook.cells]
    assert all("text/html" in each for each in shown[:-1])
    assert "beats the baseline" in shown[1]["text/html"]
    assert "image/png" in shown[-1]
    assert not [o for cell in notebook.cells for o in cell.outputs if o.output_type == "error"]


@pytest.mark.slow
def test_the_example_in_the_docs_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert set(names["model"].predict(names["iris"])) == set(names["iris"]["species"])


def test_a_likelihood_challenge_is_judged_by_log_loss(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "config.txt").write_text("--metric Likelihood --metric Accuracy\n")
    (tmp_path / "train/in.tsv").write_text(
        "".join(f"{w} {n}\n" for n in range(9) for w in ("up", "down"))
    )
    (tmp_path / "train/expected.tsv").write_text("1\n0\n" * 9)
    result = chalklab.compare(tmp_path, folds=2, models=["least_squares", "logistic"])
    assert list(result.models) == ["logistic", "baseline"]  # the other has no probabilities
