import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, log_loss
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import check_X_y

import chalklab
from chalklab.book.grading.answer import StudentAnswer
from chalklab.book.grading.answer_key import answer_key, exercises_in, write_exercises
from chalklab.book.grading.grader import check_textbook, grade
from chalklab.cli.grade import main
from chalklab.errors import ChalklabError
from chalklab.models import GaussianNaiveBayes

EXERCISES = exercises_in((Path(__file__).parents[2] / "lectures").iterdir())
datasets = cache(chalklab.load_dataset)


def textbook(name, old="", new=""):
    source = (EXERCISES[name] / "textbook.py").read_text()
    assert old in source
    names = {}
    exec(source.replace(old, new), names)
    return list(names.values())[-1]


@cache
def key_of(name, seed):
    return answer_key(EXERCISES[name], datasets, seed)


def graded(name, answer, seed=0):
    return grade(key_of(name, seed), StudentAnswer(answer), "Mine")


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
    peer = graded(name, PEERS[name], 2)
    assert check_textbook(EXERCISES[name], datasets, 1) == peer.points == len(peer.outcomes) > 5
    assert peer.flag.startswith("It calls scikit-learn's")
    assert 10 <= (EXERCISES[name] / "textbook.py").read_text().count("\n") <= 25
    names = {}
    exec((EXERCISES[name] / "starter.py").read_text(), names)
    assert graded(name, names["Mine"]).problem.startswith("fit raised NotImplementedError")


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
    assert graded(name, textbook(name, old, new)).problem.startswith(
        f"First difference: {quantity}"
    )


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
    mark = graded(name, textbook(name, old, new))
    assert mark.status == "passed"
    assert mark.points > 4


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
    assert main("line", ["student.Line"]) == 0
    assert main("knn", ["sklearn.neighbors.KNeighborsClassifier"], timeout=60) == 0  # shipped
    assert main("line", ["student:Flat"]) == 1
    assert "First difference: the line" in capsys.readouterr().out


@pytest.mark.slow
def test_an_answer_that_looks_up_the_solved_cases_is_flagged(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXERCISES["gradient"], tmp_path / "exercises/mine")
    (tmp_path / "lecture.ipynb").touch()
    monkeypatch.chdir(tmp_path)
    cases = answer_key(tmp_path / "exercises/mine", datasets, 0).references
    known = {str(each.case.arguments): each.result.tolist() for each in cases}
    Path("a.py").write_text(f"def mine(theta, X, y): return {known}[str([theta, X, y])]")
    assert main("mine", ["exercises/mine/textbook.py"]) == 0
    assert main("mine", ["a.py"]) == 1
    assert "fails on new data" in capsys.readouterr().out


def test_a_wrong_textbook_is_refused(tmp_path):
    folder = shutil.copytree(EXERCISES["naive_bayes"], tmp_path / "lectures/A/exercises/bayes")
    source = folder / "textbook.py"
    source.write_text(source.read_text().replace("std(axis=0)", "std(axis=0, ddof=1)"))
    with pytest.raises(ChalklabError, match=r"bayes/textbook.py differs.*standard deviations"):
        check_textbook(folder, datasets, 0)


@pytest.mark.parametrize(
    ("name", "old", "new", "quantity"),
    [
        ("cost", "np.log(", "np.log2(", "the logarithm"),
        ("cost", "expit(X", "expit(-X", "the hypothesis"),
        ("cost", " + (1 - y) * np.log(1 - h)", "", "the term for class 0"),
        ("cost", "np.mean", "np.sum", "the mean"),
        ("cost", "np.mean", "", "the shape of the result"),
        ("gradient", "expit(X @ theta) - y", "y - expit(X @ theta)", "the error"),
        ("gradient", "expit(X @ theta)", "(X @ theta + 0.5)", "the hypothesis"),
        ("gradient", " / len(y)", "", "the mean"),
    ],
)
def test_a_mistake_in_a_function_is_named(name, old, new, quantity):
    mark = graded(name, textbook(name, old, new))
    assert mark.problem.startswith(f"First difference: {quantity}")
    assert mark.points < len(mark.outcomes)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("cost", "theta, X, y", "X, y, theta"),
        ("cost", "theta, X, y):", "X, y, w):\n    theta = w"),
        ("cost", "np.log(h)", "np.log(h + 1e-9)"),
        ("gradient", "X.T @ (expit(X @ theta) - y)", "X.T @ (expit(X @ theta) - y)[:, None]"),
        ("gradient", "    return", "    X *= 2\n    X /= 2\n    return"),
    ],
)
def test_another_right_function_passes(name, old, new):
    assert graded(name, textbook(name, old, new)).status == "passed"


def test_points_count_the_cases_after_a_mistake_too():
    mark = graded("knn", textbook("knn", "(X[:, None] - self.X) ** 2", "abs(X[:, None] - self.X)"))
    assert [outcome.status for outcome in mark.outcomes[:5]] == ["passed"] * 3 + ["failed"] * 2
    mark = graded("naive_bayes", textbook("naive_bayes", "np.log(self.priors) + ", ""))
    assert [outcome.status for outcome in mark.outcomes[3:5]] == ["failed", "passed"]


def test_only_a_library_that_gives_the_answer_is_flagged():
    class WithTools(BaseEstimator, ClassifierMixin, textbook("naive_bayes")):
        def fit(self, X, y):
            super().fit(*check_X_y(X, y))
            self.accuracy_ = accuracy_score(y, self.predict(X))

        def compared(self, X, y):
            return GaussianNB().fit(X, y)

    class Wrapper(textbook("naive_bayes")):
        def predict_proba(self, X):
            return self.model.predict_proba(X)

        def fit(self, X, y):
            self.classes, self.model = np.unique(y), GaussianNaiveBayes().fit(X, y)

    def cost(theta, X, y):
        return log_loss(y, 1 / (1 + np.exp(-X @ theta)), labels=[0, 1])

    assert graded("naive_bayes", WithTools).status == "passed"
    assert "Chalklab's" in graded("naive_bayes", Wrapper).flag
    mark = graded("cost", cost)
    assert (mark.status, mark.points, mark.flag) == (
        "flagged",
        6,
        "It calls scikit-learn's log_loss.",
    )


def test_a_student_checks_an_answer_with_the_solved_cases_alone(tmp_path, monkeypatch):
    lecture = tmp_path / "lecture"
    for name in ("gradient", "knn"):
        shutil.copytree(EXERCISES[name], lecture / "exercises" / f"my_{name}")
    write_exercises(lecture, tmp_path / "site", datasets)
    assert {path.name for path in tmp_path.glob("site/*/*/*")} == {"cases.json", "starter.py"}
    monkeypatch.chdir(tmp_path / "site")
    for name, old, new in [("gradient", " / len(y)", ""), ("knn", ": self.k]", ":1]")]:
        assert chalklab.grade(f"my_{name}", textbook(name)).status == "passed"
        wrong = textbook(name, old, new)
        key = answer_key(lecture / "exercises" / f"my_{name}", datasets, 0)
        feedback = repr(grade(key, StudentAnswer(wrong), wrong.__name__))
        assert repr(chalklab.grade(f"my_{name}", wrong)) == feedback
        assert "First difference" in feedback
    with pytest.raises(ChalklabError, match="is a function"):
        chalklab.grade("cost", "cost")
    monkeypatch.setenv("CHALKLAB_MARKING", "1")
    assert "not checked" in repr(chalklab.grade("cost", textbook("cost")))
