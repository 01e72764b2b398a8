import shutil
from functools import cache
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from chalklab import load_dataset
from chalklab.book.grading.grader import check_textbook, exercises_in, grade
from chalklab.book.grading.student import Failure, Student
from chalklab.cli.grade import main
from chalklab.errors import ChalklabError

EXERCISES = exercises_in((Path(__file__).parents[2] / "lectures").iterdir())
datasets = cache(load_dataset)


def textbook(name, old="", new=""):
    source = (EXERCISES[name] / "textbook.py").read_text()
    assert old in source
    names = {}
    exec(source.replace(old, new), names)
    return list(names.values())[-1]


def graded(name, answer, seed=0):
    return list(grade(EXERCISES[name], Student(answer), datasets, seed))


class Unpenalised(LogisticRegression):
    def __init__(self):
        super().__init__(C=float("inf"))


class Unridged(RidgeClassifier):
    def __init__(self):
        super().__init__(alpha=0)


PEERS = {
    "naive_bayes": GaussianNB,
    "logistic": Unpenalised,
    "knn": KNeighborsClassifier,
    "text_naive_bayes": MultinomialNB,
    "least_squares": Unridged,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PEERS)
def test_the_textbook_and_scikit_learn_pass_and_the_starter_does_not(name):
    assert check_textbook(EXERCISES[name], datasets, 1) == len(graded(name, PEERS[name], 2)) > 5
    assert 10 <= (EXERCISES[name] / "textbook.py").read_text().count("\n") <= 25
    names = {}
    exec((EXERCISES[name] / "starter.py").read_text(), names)
    with pytest.raises(Failure, match="fit raised NotImplementedError"):
        graded(name, names["Mine"])


MISTAKES = [
    ("naive_bayes", "g.std(axis=0)", "g.std(axis=0, ddof=1)", "the standard deviations"),
    ("naive_bayes", "g.std(axis=0)", "g.var(axis=0)", "the standard deviations"),
    ("naive_bayes", "g.std(axis=0)", "X.std(axis=0)", "the standard deviations"),
    ("naive_bayes", "np.log(self.priors) + ", "", "the priors"),
    ("naive_bayes", "g.mean(axis=0)", "np.median(g, axis=0)", "the means"),
    ("naive_bayes", "density.sum(", "density.mean(", "the product over features"),
    ("naive_bayes", " / joint.sum(axis=1, keepdims=True)", "", "the normalisation"),
    ("naive_bayes", "self.classes[self", "np.arange(9)[self", "the labels"),
    ("naive_bayes", ".argmax(", ".argmin(", "the predicted class"),
    ("logistic", "[1 - h, h]", "[h, 1 - h]", "the slope"),
    ("logistic", "100_001", "10", "the slope"),
    ("logistic", "np.ones(", "np.zeros(", "the intercept"),
    ("logistic", "X.T @ (h - y) /", "(X.T @ (h - y) + self.theta) /", "the size of θ"),
    ("knn", ": self.k]", "1 : self.k + 1]", "the nearest neighbour"),
    ("knn", ": self.k]", ":1]", "the vote"),
    ("knn", "(X[:, None] - self.X) ** 2", "abs(X[:, None] - self.X)", "the distance"),
    ("text_naive_bayes", "X[y == c].sum", "(X[y == c] > 0).sum", "the word probabilities"),
    ("text_naive_bayes", "n + self.alpha", "n + 1", "the smoothing"),
    ("text_naive_bayes", "+ X @", "+ (X > 0) @", "the product over words"),
    ("text_naive_bayes", "np.log(self.priors) + ", "", "the priors"),
    ("least_squares", "argmax", "argmin", "the largest score"),
    ("least_squares", "self.theta[0] + ", "", "the intercept"),
    ("least_squares", "X.T @ X", "X.T @ X + np.diag([0] + [0.1] * (X.shape[1] - 1))", "the coeff"),
]


@pytest.mark.parametrize(("name", "old", "new", "quantity"), MISTAKES)
def test_a_mistake_is_named(name, old, new, quantity):
    with pytest.raises(Failure, match=f"First difference: {quantity}"):
        graded(name, textbook(name, old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("logistic", "step=0.5", "step=0.1"),  # the lecture's own descent
        ("naive_bayes", "return self\n", "X *= 0\n"),
        ("naive_bayes", "self.classes", "self.classes_"),
        ("knn", "k=5):\n        self.k = k", "neighbours=1):\n        self.k = neighbours"),
        ("knn", "predict_proba", "_shares"),
        ("knn", "(X).argmax(axis=1)", "(X)[:, ::-1].argmax(axis=1) * -1 - 1"),  # another tie rule
        (
            "text_naive_bayes",
            ", alpha=1.0):\n        self.alpha = alpha",
            "):\n        self.alpha = 1",
        ),
    ],
)
def test_another_right_way_passes(name, old, new):
    assert len(graded(name, textbook(name, old, new))) > 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "fit raised ZeroDivisionError: division by zero\n  student.py, line 4: 1 / 0"),
        ("while True: pass", "fit did not finish within the time limit of 3 seconds"),
        ("sys.exit(0)", "fit raised SystemExit"),
        ("os._exit(0)", "fit ended Python"),
        ("(", "Importing the module raised SyntaxError"),
    ],
)
def test_a_class_that_never_answers_fails(body, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    lines = ["import os, sys", "class Mine:", " def fit(self, X, y):", f"  {body}"]
    Path("student.py").write_text("\n".join([*lines, " predict = predict_proba = fit"]))
    assert main("naive_bayes", "student.Mine", False, 0, 3) == 1
    assert message in capsys.readouterr().out


@pytest.mark.slow
def test_a_lecturer_adds_an_exercise(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "lectures/mine/exercises/line"
    for path in (folder / "exercise.py", tmp_path / "conf/pipeline.yaml", tmp_path / "dvc.yaml"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (folder / "exercise.py").write_text(
        "from chalklab.book.grading import Case, Exercise\n"
        "from chalklab.models import LinearModel\n"
        "def cases(datasets, random):\n"
        "    X = random.normal(size=(20, 1))\n"
        "    yield Case('the line', 'noise', X, random.normal(size=20), X)\n"
        "EXERCISE = Exercise(LinearModel, cases)\n"
    )
    Path("student.py").write_text(
        "import numpy as np\n"
        "class Line:\n"
        "    degree = 1\n"
        "    def fit(self, X, y): self.line = np.polyfit(X[:, 0], y, self.degree)\n"
        "    def predict(self, X): return np.polyval(self.line, X)\n"
        "class Flat(Line):\n"
        "    degree = 0\n"
    )
    assert main("line", "student.Line", False, 0, 20) == 0
    assert main("knn", "sklearn.neighbors.KNeighborsClassifier", False, 0, 60) == 0  # shipped
    assert main("line", "student.Flat", False, 0, 20) == 1
    assert "First difference: the line" in capsys.readouterr().out


def test_a_wrong_textbook_is_refused(tmp_path):
    folder = shutil.copytree(EXERCISES["naive_bayes"], tmp_path / "lectures/A/exercises/bayes")
    source = folder / "textbook.py"
    source.write_text(source.read_text().replace("std(axis=0)", "std(axis=0, ddof=1)"))
    with pytest.raises(ChalklabError, match=r"bayes/textbook.py differs.*standard deviations"):
        check_textbook(folder, datasets, 0)


def test_without_an_exercise_they_are_listed():
    with pytest.raises(ChalklabError, match="knn, logistic, naive_bayes"):
        main(None, None, False, 0, 20)
