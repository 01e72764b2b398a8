"""What the models have learnt: coefficients, telling words and decision regions.

These fits describe the training rows, and no score comes from them.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from chalklab import models
from chalklab.evaluation.comparison import limits
from chalklab.evaluation.comparison.candidates import Candidate
from chalklab.evaluation.comparison.problem import Problem
from chalklab.evaluation.comparison.repeats import first_rows
from chalklab.evaluation.comparison.results import Coefficients, Regions, Values, Verdict
from chalklab.evaluation.comparison.training import Encoded
from chalklab.evaluation.comparison.validation import Validation
from chalklab.models.columns import CATEGORY, NUMBER, TEXT, as_numbers
from chalklab.models.explain import telling_words

SHOWN_COEFFICIENTS, MOST_ERRORS = 15, 1_000
SHOWN_WORDS = 10
PLANE_ROWS, PLANE_CLASSES, PLANE_COLUMNS = 1_500, 6, 50


def coefficients(validation: Validation, verdict: Verdict) -> Coefficients | None:
    """Refit the linear model on the columns other than free text, with each copy counted once."""
    problem = validation.problem
    roles = {name: role for name, role in problem.roles.items() if role != TEXT}
    linear = next((each for each in verdict.standings if each.name in ("logistic", "linear")), None)
    if not roles or linear is None:
        return None
    most = min(limits.CURVED_ROWS, validation.candidate(linear.name).most_rows)
    rows = problem.sample(first_rows(problem.patterns[: problem.training_rows]), most)
    encoder = models.TableEncoder(roles)
    X, y = encoder.fit_transform(problem.table.iloc[rows]), problem.y[rows]
    if not len(kept := _without_references(encoder, X)) or y.min() == y.max():
        return None
    X, names = X[:, kept], encoder.get_feature_names_out()[kept].tolist()
    favoured = None
    if problem.classes is None:
        penalised = len(kept) > min(len(rows) / 2, MOST_ERRORS)
        model = models.LinearModel(l2=linear.setting["l2"] * penalised).fit(X, y)
        values, errors = model.params_[1:], model.stderr_[1:]
    else:
        penalised, model = True, models.LogisticRegression(**linear.setting).fit(X, y)
        values = model.coef_.ravel()
        known = len(values) <= MOST_ERRORS and len(kept) < len(rows)
        errors = model.standard_errors(X, y)[:, 1:].ravel() if known else values * np.nan
        labels = problem.classes[model.classes_]
        if len(labels) == 2:
            favoured = str(labels[1])
        else:
            names = [f"{name} → {label}" for label in labels for name in names]
    # By the nearer end of the interval, so that a rare category's wild estimate does not lead.
    errors = np.where(np.isfinite(errors), errors, np.nan)
    certain = np.abs(values) - 2 * np.nan_to_num(errors)
    shown = np.argsort(-certain, kind="stable")[:SHOWN_COEFFICIENTS]
    shown = shown[np.argsort(-np.abs(values[shown]), kind="stable")]
    names = [names[place] for place in shown]
    return Coefficients(names, values[shown], errors[shown], len(values), penalised, favoured)


def _without_references(encoder: Any, X: Values) -> Values:
    """Return the features that vary, less each column's commonest category."""
    sources = pd.Series([column for column, _ in encoder.features()], dtype=object)
    sizes = pd.Series(X.sum(axis=0))[sources.index][sources.map(encoder.roles_) == CATEGORY]
    references = sizes.groupby(sources).idxmax().to_numpy()
    return np.setdiff1d(np.flatnonzero(np.ptp(X, axis=0)), references)


def words(
    validation: Validation, ranked: list[str], fitted: dict[str, Any]
) -> tuple[str, list[tuple[str, str]]]:
    """Return the title of the best model that weighs words, and its most telling ones."""
    problem = validation.problem
    name = next((name for name in ranked if name not in ("knn", "naive_bayes")), None)
    if TEXT not in problem.roles.values() or name is None:
        return "", []
    pipeline, candidate = fitted[name], validation.candidate(name)
    features = [] if candidate.reads_labels else pipeline["encode"].features()
    others = {feature for column, feature in features if problem.roles[column] != TEXT}
    if features and len(others) == len(features):
        return "", []
    if problem.classes is None:
        weights = pipeline["model"].params_[1:]
        rising = [(features[place][1], weights[place]) for place in weights.argsort(kind="stable")]
        leading = {
            "higher": [pair for pair in reversed(rising) if pair[1] > 0],
            "lower": [pair for pair in rising if pair[1] < 0],
        }
    else:
        leading = telling_words(pipeline, SHOWN_WORDS + len(others))
    return candidate.title, [
        (str(label), ", ".join([word for word, _ in pairs if word not in others][:SHOWN_WORDS]))
        for label, pairs in leading.items()
    ]


def regions(validation: Validation, leader: Candidate) -> Regions | None:
    """Refit the model on the two columns that part the classes best, or two components."""
    problem = validation.problem
    training_y, classes = problem.y[: problem.training_rows], np.asarray(problem.classes)
    largest = np.argsort(-np.bincount(training_y), kind="stable")[:PLANE_CLASSES]
    rows = problem.sample(np.flatnonzero(np.isin(training_y, largest)), PLANE_ROWS)
    if plane := _column_plane(problem, rows):
        rows, points, axes = plane
    else:
        X = Encoded.of(problem, validation.candidate("baseline").view, rows).matrix
        if min(X.shape) <= 2 or len(rows) != X.shape[0]:
            return None
        solver = "arpack" if sparse.issparse(X) else "auto"
        points = PCA(2, svd_solver=solver, random_state=0).fit_transform(X)
        axes = ["first principal component", "second principal component"]
    y = problem.y[rows]
    if y.min() == y.max() or not np.ptp(points, axis=0).all():
        return None
    if leader.reads_labels or leader.name.endswith("_naive_bayes"):  # these take only words
        leader = validation.candidate("logistic")
    setting = validation.choices[-1][leader.name].setting
    if "k" in setting:
        setting = {"k": min(setting["k"], len(y))}
    scaler = StandardScaler().fit(points)
    model = leader.build(setting).fit(scaler.transform(points), classes[y])

    def predict(grid: Values) -> Values:
        return model.predict(scaler.transform(grid))

    return Regions(leader.title, predict, points, classes[y], axes, are_columns=bool(plane))


def _column_plane(problem: Problem, rows: Values) -> tuple[Values, Values, list[str]] | None:
    """Find the pair of measurements with the least scatter within classes, against in all."""
    names = np.array([name for name, role in problem.roles.items() if role == NUMBER], object)
    numbers = pd.DataFrame(as_numbers(problem.table.iloc[rows][names]))
    numbers = numbers.loc[:, (numbers.nunique() > 2) & (numbers.count() > len(rows) / 2)]
    if numbers.shape[1] < 2:
        return None
    total = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
    within = total - total.groupby(problem.y[rows]).transform("mean")
    leading = (within**2).sum().div((total**2).sum()).nsmallest(PLANE_COLUMNS).index

    def determinants(deviations: pd.DataFrame) -> Values:
        scatter = deviations[leading].T.to_numpy() @ deviations[leading].to_numpy()
        return np.outer(scatter.diagonal(), scatter.diagonal()) - scatter**2

    spread = determinants(total)
    usable = spread > 1e-6 * len(rows) ** 2  # two columns that say the same make no plane
    if not usable.any():
        return None
    wilks = np.divide(determinants(within), spread, out=np.full_like(spread, np.inf), where=usable)
    pair = np.sort(leading[list(np.unravel_index(wilks.argmin(), wilks.shape))])
    points = numbers[pair].dropna()
    return (rows[points.index], points.to_numpy(), names[pair].tolist()) if len(points) else None
