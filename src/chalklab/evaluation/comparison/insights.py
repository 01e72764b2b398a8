"""What the models have learnt: coefficients, telling words and decision regions.

These fits describe the training rows, and no score comes from them.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chalklab.evaluation import limits
from chalklab.evaluation.comparison.results import Coefficients, Regions, Standing, Values, Verdict
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.fitting import Training
from chalklab.evaluation.guards.duplicates import first_rows
from chalklab.evaluation.inputs import Inputs
from chalklab.features.encoder import TableEncoder
from chalklab.features.roles import CATEGORY, NUMBER, TEXT, as_numbers
from chalklab.models.base import Estimator
from chalklab.models.explain import telling_words
from chalklab.models.linear import LinearModel
from chalklab.models.logistic import LogisticRegression

SHOWN_COEFFICIENTS, MOST_ERRORS, COEFFICIENT_ROWS = 15, 1_000, 50_000
LEAST_EIGENVALUE = 1e-4  # of the correlations; below it, errors can be a hundred times inflated
SHOWN_WORDS = 10
PLANE_ROWS, PLANE_CLASSES, PLANE_COLUMNS, PLANE_COMPONENTS = 1_500, 6, 50, 20


def coefficients(validation: CrossValidation, verdict: Verdict) -> Coefficients | None:
    """Refit the linear model on the columns other than free text, with each copy counted once."""
    problem = validation.problem
    roles = {name: role for name, role in problem.roles.items() if role != TEXT}
    linear = next(filter(None, (_if_linear(validation, each) for each in verdict.standings)), None)
    if not roles or linear is None:
        return None
    most = min(COEFFICIENT_ROWS, limits.MATRIX_CELLS // Inputs(problem).width)
    rows = problem.sample(first_rows(problem.patterns[: problem.training_rows]), most)
    encoder = TableEncoder(roles)
    X, y = encoder.fit_transform(problem.table.iloc[rows]), problem.y[rows]
    if not len(kept := _without_references(encoder, X)) or y.min() == y.max():
        return None
    X, names = X[:, kept], encoder.get_feature_names_out()[kept].tolist()
    favoured = None
    if problem.classes is None:
        are_many = len(kept) > min(len(rows) / 2, MOST_ERRORS)
        penalised = are_many or _are_collinear(X)
        model = LinearModel(l2=linear.l2 * penalised).fit(X, y)
        values, errors = model.params_[1:], model.stderr_[1:]
        if penalised and not are_many:
            errors = _ridge_errors(X, y - model.predict(X), model.l2)
    else:
        penalised, model = True, LogisticRegression(l2=linear.l2).fit(X, y)
        values = model.coef_.ravel()
        known = len(values) <= MOST_ERRORS and len(kept) < len(rows)
        errors = model.standard_errors(X, y)[:, 1:].ravel() if known else values * np.nan
        labels = problem.classes[model.classes_]
        if len(labels) == 2:
            favoured = str(labels[1])
        else:
            names = [f"{label}: {name}" for label in _brief(labels) for name in names]
    errors = np.where(np.isfinite(errors), errors, np.nan)
    # By size against error first, so that a rare category's wild estimate does not lead.
    with np.errstate(divide="ignore", invalid="ignore"):
        shown = np.lexsort([-np.abs(values), -np.abs(values) / errors])[:SHOWN_COEFFICIENTS]
    shown = shown[np.argsort(-np.abs(values[shown]), kind="stable")]
    names = [names[place] for place in shown]
    return Coefficients(names, values[shown], errors[shown], len(values), penalised, favoured)


def _if_linear(validation: CrossValidation, standing: Standing) -> Any:
    """Return the model with its tuned setting, if it is linear or logistic regression."""
    model = validation.candidates[standing.name].build(standing.setting)
    model = getattr(model, "model", model)
    return (
        model if isinstance(model, LinearModel | LogisticRegression) and model.degree == 1 else None
    )


def _are_collinear(X: Values) -> bool:
    """Without a penalty, such columns get huge coefficients that cancel."""
    return bool(np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(X.T)))[0] < LEAST_EIGENVALUE)


def _ridge_errors(X: Values, residuals: Values, l2: float) -> Values:
    """Return the roots of the diagonal of s²(XᵀX + λI)⁻¹: the penalty counts as a prior."""
    centred = X - X.mean(axis=0)
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    noise = residuals @ residuals / (len(X) - X.shape[1] - 1)
    return np.sqrt(noise * np.square(axes) @ (1 / (spreads.clip(0) + l2)))


def _brief(labels: Values) -> list[str]:
    """Cut long labels to their first words, if those tell them apart."""
    whole = [str(label) for label in labels]
    first = [label.partition(" ")[0] for label in whole]
    return first if len(set(first)) == len(whole) and max(map(len, whole)) > 15 else whole


def _without_references(encoder: Any, X: Values) -> Values:
    """Return the features that vary, less each column's commonest category."""
    sources = pd.Series([column for column, _ in encoder.features()], dtype=object)
    sizes = pd.Series(X.sum(axis=0))[sources.index][sources.map(encoder.roles_) == CATEGORY]
    references = sizes.groupby(sources).idxmax().to_numpy()
    return np.setdiff1d(np.flatnonzero(np.ptp(X, axis=0)), references)


def words(
    validation: CrossValidation, ranked: list[str], fitted: dict[str, Any]
) -> tuple[str, list[tuple[str, str]]]:
    """Return the title of the best model that weighs words, and its most telling ones."""
    problem = validation.problem
    weighing = [
        name
        for name in ranked
        if validation.candidates[name].input in ("sparse", "words", "text")
        and isinstance(validation.candidates[name].estimator, Estimator)
    ]
    if TEXT not in problem.roles.values() or not weighing:
        return "", []
    pipeline, candidate = fitted[weighing[0]], validation.candidates[weighing[0]]
    features = [] if candidate.input == "text" else pipeline["encode"].features()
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


def regions(validation: CrossValidation, ranked: list[str]) -> Regions | None:
    """Refit the best model that takes any numbers, on the plane that parts the classes best."""
    problem = validation.problem
    numeric = ("dense", "sparse", "measurements")
    name = next((each for each in ranked if validation.candidates[each].input in numeric), None)
    if name is None:
        return None
    leader = validation.choices[-1][name].candidate
    training_y, classes = problem.y[: problem.training_rows], np.asarray(problem.classes)
    largest = np.argsort(-np.bincount(training_y), kind="stable")[:PLANE_CLASSES]
    rows = problem.sample(np.flatnonzero(np.isin(training_y, largest)), PLANE_ROWS)
    names = [name for name, role in problem.roles.items() if role == NUMBER]
    numbers = pd.DataFrame(as_numbers(problem.table.iloc[rows][names]), rows, names)
    points = _best_plane(numbers, problem.y[rows])
    are_columns = points is not None
    if not are_columns:
        points = _best_plane(_components(validation, rows), problem.y[rows])
    if points is None or len(set(y := problem.y[points.index])) < 2:
        return None
    model = make_pipeline(StandardScaler(), leader.build(leader.grid[0]))
    try:
        model.fit(points.to_numpy(), classes[y])
    except ValueError:  # its settings need more rows or columns
        return None
    axes = list(points.columns)
    return Regions(leader.title, model.predict, points.to_numpy(), classes[y], axes, are_columns)


def _components(validation: CrossValidation, rows: Values) -> pd.DataFrame:
    from sklearn.decomposition import TruncatedSVD  # slow to import, and seldom needed

    problem = validation.problem
    X = Training.of(problem, Inputs(problem).sparse, rows).X
    count = min(PLANE_COMPONENTS, *X.shape)
    if count < 2:
        return pd.DataFrame(index=rows)
    with np.errstate(invalid="ignore"):  # rows that are all equal have no variance to explain
        scores = TruncatedSVD(count, random_state=0).fit_transform(X)
    names = [f"component {number + 1}" for number in range(count)]
    return pd.DataFrame(scores.round(9), rows, names)


def _best_plane(numbers: pd.DataFrame, y: Values) -> pd.DataFrame | None:
    """Return the pair of columns with the least Wilks's Λ: scatter within classes over in all."""
    numbers = numbers.loc[:, (numbers.nunique() > 2) & (numbers.count() > len(y) / 2)]
    if numbers.shape[1] < 2:
        return None
    values = numbers.to_numpy()
    total = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    within = total - pd.DataFrame(total).groupby(y).transform("mean").to_numpy()
    alone = np.square(within).sum(axis=0) / np.square(total).sum(axis=0)
    leading = np.sort(np.argsort(alone, kind="stable")[:PLANE_COLUMNS])

    def determinants(deviations: Values) -> Values:
        scatter = deviations[:, leading].T @ deviations[:, leading]
        return np.outer(scatter.diagonal(), scatter.diagonal()) - scatter**2

    spread = determinants(total)
    usable = spread > 1e-6 * len(y) ** 2  # two columns that say the same make no plane
    if not usable.any():
        return None
    wilks = np.divide(determinants(within), spread, out=np.full_like(spread, np.inf), where=usable)
    pair = np.unravel_index(wilks.argmin(), wilks.shape)
    return numbers.iloc[:, leading[list(pair)]].dropna()
