"""The whole pipeline, through `dvc repro`, with the original data and with a broken model."""

import re
import shutil
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest

import chalklab
from chalklab.report.pages import number

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


def statuses(project):
    """Of the published values, and not of the labs' cells."""
    claims = project.json("reports/claims.json")
    return {claim["id"]: claim["status"] for claim in claims if "cell" not in claim}


@pytest.fixture(scope="module")
def originals(new_project, shared_data):
    project = new_project(labs=True)
    raw = project.root / "data/raw"
    shutil.copytree(
        shared_data / "lectures", raw, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    project.output = project.run("dvc", "repro")
    return project


def test_the_originals_give_every_published_value(originals):
    assert Counter(statuses(originals).values()) == {"reproduced": 29, "consistent": 9}
    assert re.search(r"all +29 +9 +- +-", originals.output)
    assert "Left out" not in originals.output.partition("evaluate@")[2]
    assert (originals.root / "reports/index.html").stat().st_size < 10_000_000


@pytest.mark.parametrize("lab", ["lab-A", "lab-B", "lab-C", "lab-D"])
def test_a_lab_holds_and_its_solutions_are_not_published(originals, lab):
    found = Counter(claim["status"] for claim in originals.json("build/claims.json")[lab])
    assert found.keys() <= {"reproduced", "not checked"}
    assert found["reproduced"] >= 3
    source = (originals.root / "lectures" / lab / "lecture.ipynb").read_text("utf-8")
    solutions = re.findall(r'BEGIN SOLUTION\\n",\s*" *(.*)\\n"', source)
    pages = [path.read_text("utf-8") for path in originals.root.glob(f"reports/site/{lab}/*.*")]
    texts = [re.sub(r"</?span[^>]*>", "", page) for page in pages]
    assert solutions
    assert sum("raise NotImplementedError()" in text for text in texts) == 3
    assert not any(line in text for line in solutions for text in texts)


def test_the_text_models_go_past_the_lecture(originals):
    accuracy = {
        name: run["test"]["accuracy"]
        for name, run in originals.json("reports/metrics.json").items()
        if "test" in run
    }
    assert accuracy["newsgroups_naive_bayes"] >= 0.84
    assert accuracy["newsgroups_least_squares"] >= 0.86
    assert accuracy["kleister_mentions"] >= 0.90


def test_a_challenge_gets_its_answers(originals):
    answers = originals.root / "build/results/C/answers/kleister_mentions"
    lines = {path.parent.name: path.read_text().splitlines() for path in answers.glob("*/out.tsv")}
    assert {name: len(found) for name, found in lines.items()} == {"dev-0": 83, "test-A": 203}


def test_words_are_explained_by_a_runs_name(originals):
    output = originals.run("chalklab", "explain", "newsgroups_naive_bayes", "gun", "firearms")
    assert output.startswith("These words suggest talk.politics.guns.")


def test_the_docs_table_holds_the_pipelines_values(originals):
    page = (CHECKOUT / "docs/lectures.md").read_text("utf-8")
    rows = {row.split("`")[1]: row for row in page.splitlines() if row.startswith("| `")}
    for claim in chain(*map(originals.json("build/claims.json").get, "ABCD")):  # not rounded
        assert claim["status"] in rows[claim["id"]]
        if not isinstance(claim["published"], dict) and claim["id"] != "versicolor.theta":
            assert (
                f"{number(claim['published'], 5)} | {number(claim['computed'], 5)}"
                in rows[claim["id"]]
            )


def test_a_broken_model_fails_its_claim_but_a_changed_setting_does_not(new_project):
    project = new_project(chapters=["A"])
    runs = ["setosa_naive_bayes", "setosa_logistic"]  # the lecture leaves out what needs the others
    places = {run: {"chapter": "A", "dataset": "iris"} for run in runs}
    project.update_yaml("conf/pipeline.yaml", {"datasets": ["iris"], "experiments": places})
    shutil.copytree(Path(chalklab.__file__).parent, project.root / "src/chalklab")
    project.environment["PYTHONPATH"] = "src"
    project.replace("params.yaml", "step: 0.1", "step: 0.2")
    project.run("dvc", "repro", "check")
    assert "failed" not in statuses(project).values()
    assert statuses(project)["setosa.theta"] == "not checked"
    assert statuses(project)["setosa.stds"] == "reproduced"

    # Deviations with divisor n − 1, which differ from the lecture's in the third digit.
    project.write(
        "src/chalklab/models/naive_bayes.py",
        (project.root / "src/chalklab/models/naive_bayes.py").read_text("utf-8")
        + "\n_fit = GaussianNaiveBayes.fit\n"
        "def fit(self, X, y):\n"
        "    counts = _fit(self, X, y).class_counts_[:, None]\n"
        "    self.stds_ = self.stds_ * (counts / (counts - 1)) ** 0.5\n"
        "    return self\n"
        "GaussianNaiveBayes.fit = fit\n",
    )
    project.write("reports/index.html", "All is well.")
    output = project.run("dvc", "repro", status=255)
    assert "FAILED setosa.stds" in output
    assert "naive_bayes/textbook.py differs from the library" in output
    failed = {name for name, status in statuses(project).items() if status == "failed"}
    assert failed == {"setosa.stds", "setosa.densities"}
    assert "All is well." not in (project.root / "reports/index.html").read_text("utf-8")
