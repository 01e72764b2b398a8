"""The models that suit a problem, the settings that each may choose from, and what each sees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from math import comb
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import ParameterGrid

from chalklab import models
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError
from chalklab.evaluation.comparison import limits
from chalklab.evaluation.comparison.problem import Problem
from chalklab.evaluation.comparison.results import BASELINE
from chalklab.evaluation.comparison.settings import BALANCED
from chalklab.features.encoder import MOST_CATEGORIES, MOST_WORDS, OneColumn, TableEncoder
from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT
from chalklab.models.balancing import BalancedClassifier
from chalklab.models.mention_search import name_of

Setting = dict[str, Any]

# Of settings that tie, the first wins, so each list starts in the middle.
PENALTIES = (1.0, 10.0, 0.1, 100.0, 0.01, 1e3, 1e4)
CURVE_PENALTIES = (1.0, 30.0, 0.03, 1e3)
WORD_PENALTIES = (0.3, 0.03, 3.0)  # rows of TF-IDF have length 1, so these are smaller
NEIGHBOURS = (9, 15, 5, 25, 3, 41, 1, 65)
SMOOTHINGS = (0.1, 0.3, 0.03, 1.0, 0.01)
NAMING_SHARE, NAMING_ROWS = 0.5, 100


@dataclass(frozen=True, eq=False)
class View:
    """One way to encode the table. Models that share a view share the work of encoding."""

    encoder: Callable[[], Any]
    most_rows: int = limits.MOST_ROWS


@dataclass(frozen=True)
class Candidate:
    name: str
    title: str
    model: Callable[..., Any]
    view: View
    grid: list[Setting] = field(default_factory=lambda: [{}])
    most_rows: int = limits.MOST_ROWS
    tuned_by: str | None = None  # instead of the comparison's metric
    uses_priors: bool = True
    balanced: bool = False

    def build(self, setting: Setting, rows: int) -> Any:
        """Make the model for so many training rows, which is all the neighbours there can be."""
        if "k" in setting:
            setting = setting | {"k": min(setting["k"], rows)}
        model = self.model(**setting)
        return BalancedClassifier(model) if self.balanced else model

    @property
    def reads_labels(self) -> bool:
        """Whether it needs the labels' spelling. Others are quicker on their codes."""
        return self.name == "mentions"


def candidates_for(problem: Problem) -> list[Candidate]:
    """Return the baseline and every suitable model, and note those that train on a sample."""
    views = _Views(problem)
    suitable = list((_regressors if problem.classes is None else _classifiers)(problem, views))
    metric = problem.settings.metric
    if metric == "log_loss":
        unable = [each for each in suitable if not hasattr(each.model(), "predict_proba")]
        suitable = [each for each in suitable if each not in unable]
        titles = listed(each.title for each in unable)
        problem.findings.notes.append(f"Left out {titles}: log loss needs probabilities.")
    suitable = [
        replace(
            each,
            most_rows=min(each.most_rows, each.view.most_rows),
            balanced=metric in BALANCED and each.uses_priors,
        )
        for each in suitable
    ]
    _note_samples(problem, suitable)
    return suitable


class _Views:
    """The ways to encode a problem's table, which are one and the same for most tables.

    `table` is dense, with only the commonest words and categories. `whole` has them all, and is
    sparse if they are many. `words` has nothing but the free text.
    """

    def __init__(self, problem: Problem) -> None:
        roles = problem.roles
        self.texts = {name: role for name, role in roles.items() if role == TEXT}
        self.only_text = len(self.texts) == len(roles)
        self.width = _width_without_words(problem) + len(self.texts) * MOST_WORDS
        crowded = _crowded_columns(problem)

        def view(width: int, used: dict[str, str], **options: Any) -> View:
            classes = 1 if problem.classes is None else len(problem.classes)
            rows = limits.MATRIX_CELLS // max(width, classes)
            return View(partial(TableEncoder, used, **options), rows)

        self.table = self.whole = view(self.width, roles)
        if self.texts or crowded:
            self.whole = view(2 * len(roles), roles, max_words=None, max_categories=None)
        self.words = self.whole if self.only_text else view(1, self.texts, max_words=None)
        few = self.width <= limits.TREE_FEATURES
        self.neighbour_rows = limits.TREE_ROWS if few else limits.NEIGHBOUR_ROWS
        self.penalties = WORD_PENALTIES + (() if self.only_text else (30.0,))
        self.penalties = self.penalties if self.texts else PENALTIES

    def degrees(self, highest: int, outputs: int = 1) -> list[int]:
        """Return the degrees above 1 whose terms are few enough."""
        return [
            degree
            for degree in range(2, highest + 1)
            if comb(self.width + degree, degree) * max(1, outputs / 3) <= limits.POLYNOMIAL_TERMS
        ]


def _width_without_words(problem: Problem) -> int:
    if not (roles := {name: role for name, role in problem.roles.items() if role != TEXT}):
        return 0
    most = min(limits.TUNING_ROWS, limits.MATRIX_CELLS // (MOST_CATEGORIES * len(roles)) + 200)
    encoder = TableEncoder(roles).fit(problem.table.iloc[problem.sample(problem.training, most)])
    if (width := len(encoder.features())) > limits.MOST_FEATURES:
        raise ChalklabError(
            f"The columns make {width:,} features, and the limit is {limits.MOST_FEATURES:,}. "
            "Leave some out with --drop."
        )
    return max(width, 1)


def _crowded_columns(problem: Problem) -> list[str]:
    """Return, and note, the columns with more categories than a dense matrix can hold."""
    crowded = [
        f"{name!r} ({count:,})"
        for name, role in problem.roles.items()
        if role == CATEGORY and (count := problem.table[name].nunique()) > MOST_CATEGORIES
    ]
    if crowded:
        problem.findings.notes.append(
            f"Only the linear models tell apart more than the {MOST_CATEGORIES} commonest values "
            f"of {listed(crowded)}."
        )
    return crowded


def _grid(**choices: Any) -> list[Setting]:
    return list(ParameterGrid(choices))


def _classifiers(problem: Problem, views: _Views) -> Iterator[Candidate]:
    assert problem.classes is not None
    yield Candidate(BASELINE, "the baseline", DummyClassifier, views.whole, uses_priors=False)
    if not views.only_text:
        yield Candidate(
            "naive_bayes",
            "Gaussian naive Bayes",
            models.GaussianNaiveBayes,
            _measured(problem, views.table),
        )
    for variant in ("multinomial", "complement") if views.texts else ():
        yield Candidate(
            f"{variant}_naive_bayes",
            f"{variant} naive Bayes",
            partial(models.TextNaiveBayes, variant),
            views.words,
            _grid(alpha=SMOOTHINGS),
            uses_priors=variant == "multinomial",
        )
    # Log loss is a far steadier guide than a count of errors, and keeps the probabilities honest.
    logistic = partial(Candidate, model=models.LogisticRegression, tuned_by="log_loss")
    penalties = _grid(l2=views.penalties)
    yield logistic("logistic", "logistic regression", view=views.whole, grid=penalties)
    if degrees := views.degrees(3, len(problem.classes)):
        yield logistic(
            "polynomial_logistic",
            "polynomial logistic regression",
            view=views.table,
            grid=_grid(degree=degrees, l2=CURVE_PENALTIES),
            most_rows=limits.CURVED_ROWS,
        )
    least_squares = models.LeastSquaresClassifier
    yield Candidate("least_squares", "least squares", least_squares, views.whole, penalties)
    if not views.only_text:
        yield _neighbours(models.KNNClassifier, views)
    for name in views.texts:
        if _names_its_labels(problem, name):
            yield Candidate(
                "mentions",
                "the mention classifier",
                models.MentionClassifier,
                View(partial(OneColumn, name)),
                most_rows=limits.SMOOTHED_ROWS,
                uses_priors=False,
            )
            break


def _regressors(problem: Problem, views: _Views) -> Iterator[Candidate]:
    constant = partial(
        DummyRegressor, strategy="median" if problem.settings.metric == "mae" else "mean"
    )
    yield Candidate(BASELINE, "the baseline", constant, views.whole)
    penalties = _grid(l2=views.penalties if views.texts else (*PENALTIES, 1e-6))
    yield Candidate("linear", "linear regression", models.LinearModel, views.whole, penalties)
    if degrees := views.degrees(5 if views.width <= 2 else 3):
        yield Candidate(
            "polynomial",
            "polynomial regression",
            models.LinearModel,
            views.table,
            _grid(degree=degrees, l2=(*CURVE_PENALTIES, 1e-6)),
            limits.CURVED_ROWS,
        )
    if not views.only_text:
        yield _neighbours(models.KNNRegressor, views)
    # The smoothers choose their own smoothness, by leaving out each training row.
    if views.width <= 3:
        kernel, rows = models.KernelSmoother, limits.SMOOTHED_ROWS
        yield Candidate("kernel", "the kernel smoother", kernel, views.table, most_rows=rows)
    if views.width == 1:
        spline, rows = models.SplineSmoother, limits.CURVED_ROWS
        yield Candidate("spline", "the smoothing spline", spline, views.table, most_rows=rows)


def _measured(problem: Problem, table: View) -> View:
    """Return a view of the measurements alone, if there are any.

    A 0/1 column is often constant within a class, and its narrow bell curve outvotes all others.
    """
    sample = problem.table.iloc[problem.sample(problem.training, limits.VALIDATED_ROWS)]
    roles = {
        name: role
        for name, role in problem.roles.items()
        if role in (NUMBER, DATE) and len(sample[name].dropna().unique()) > 2
    }
    if not roles or (roles == problem.roles and not problem.table.isna().any(axis=None)):
        return table
    if others := len(problem.roles) - len(roles):
        ignored = counted(others, "column")
        problem.findings.notes.append(
            f"Gaussian naive Bayes needs measurements: it skips {ignored}."
        )
    return replace(table, encoder=partial(TableEncoder, roles, mark_missing=False))


def _neighbours(model: type, views: _Views) -> Candidate:
    return Candidate("knn", "k-NN", model, views.table, _grid(k=NEIGHBOURS), views.neighbour_rows)


def _names_its_labels(problem: Problem, column: str) -> bool:
    """Return whether most training texts mention their own label, as contracts do their law."""
    if problem.classes is None or not all(name_of(c)[:1].isalpha() for c in problem.classes):
        return False
    rows = problem.sample(problem.training, NAMING_ROWS)
    pairs = zip(problem.classes[problem.y[rows]], problem.table[column].iloc[rows], strict=True)
    named = [f" {name_of(label)} " in f" {name_of(text)} " for label, text in pairs]
    return bool(np.mean(named) >= NAMING_SHARE)


def _note_samples(problem: Problem, suitable: list[Candidate]) -> None:
    rows, notes = problem.training_rows, problem.findings.notes
    for most in sorted({each.most_rows for each in suitable if each.most_rows < rows}):
        titles = listed(each.title for each in suitable if each.most_rows == most)
        notes.append(f"Trained {titles} on a subsample of at most {most:,} of the {rows:,} rows.")
    if rows > limits.TUNING_ROWS:
        notes.append(f"Tuned on a subsample of at most {limits.TUNING_ROWS:,} training rows.")
