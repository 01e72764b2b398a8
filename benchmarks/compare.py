"""`chalklab compare` beside the same protocol written with scikit-learn."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Case, Growth
from chalklab.data.dataset import Dataset
from chalklab.evaluation.comparison.candidates import NEIGHBOURS, PENALTIES
from chalklab.evaluation.comparison.limits import NEIGHBOUR_ROWS, TUNING_ROWS
from chalklab.evaluation.comparison.posing import pose
from chalklab.evaluation.comparison.protocol import steady_fitting
from chalklab.evaluation.comparison.settings import ComparisonSettings
from chalklab.evaluation.comparison.validation import refit, validate
from chalklab.evaluation.comparison.verdict import judge
from chalklab.files import read_json
from chalklab.pipeline.compare import compare

SETTINGS = ComparisonSettings(target="y")
Scores = dict[str, float]


def table_of(rows: int, classify: bool = True) -> pd.DataFrame:
    """Return 30 columns on different scales, of which five carry the signal."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 30))
    signal = X[:, :5].sum(axis=1) + random.normal(size=rows)
    table = pd.DataFrame(X * np.geomspace(0.1, 100, 30)).add_prefix("x")
    return table.assign(y=(signal > 0).astype(int) if classify else signal)


def our_protocol(table: pd.DataFrame) -> Scores:
    """Guards, nested folds, tests and the final fits: all but the report."""
    with steady_fitting():
        validation = validate(pose(Dataset(table), SETTINGS))
        refit(validation)
        metric = validation.problem.settings.metric
        return {each.name: each.scores[metric] for each in judge(validation).standings}


def our_command(table: pd.DataFrame) -> Scores:
    quiet = io.StringIO()
    with tempfile.TemporaryDirectory() as out, redirect_stdout(quiet), redirect_stderr(quiet):
        compare(Dataset(table), SETTINGS, Path(out), name="benchmark", source={})
        found = read_json(Path(out, "metrics.json"))
    return {name: scores[found["metric"]] for name, scores in found["models"].items()}


def their_protocol(table: pd.DataFrame) -> Scores:
    """The same folds, grids and samples, with each split scaled once for all models."""
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    classify = y.dtype.kind == "i"
    splitter = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    predicted: dict[str, Any] = {}
    for train, test in splitter.split(X, y):
        scaler, models = _tuned_and_fitted(X[train], y[train], classify)
        queries = scaler.transform(X[test])
        for name, model in models.items():
            has_shares = hasattr(model, "predict_proba")
            answers = (
                model.predict_proba(queries).argmax(1) if has_shares else model.predict(queries)
            )
            predicted.setdefault(name, np.empty_like(y))[test] = answers
    _tuned_and_fitted(X, y, classify)
    measure = metrics.accuracy_score if classify else metrics.root_mean_squared_error
    return {name: measure(y, answers) for name, answers in predicted.items()}


def _tuned_and_fitted(X: Any, y: Any, classify: bool) -> tuple[Any, dict[str, Any]]:
    sample, _ = train_test_split(np.arange(len(y)), train_size=TUNING_ROWS, random_state=0)
    inner, held_out = train_test_split(np.arange(TUNING_ROWS), test_size=0.2, random_state=0)
    tuning = _scaler().fit(X[sample[inner]]).transform(X[sample])
    scaler, models = _scaler(), {}
    scaled = scaler.fit_transform(X)
    for name, (model, grid, scoring) in _their_candidates(classify).items():
        if grid:
            search = GridSearchCV(model, grid, scoring=scoring, cv=[(inner, held_out)], refit=False)
            model.set_params(**search.fit(tuning, y[sample]).best_params_)
        rows = sample[:NEIGHBOUR_ROWS] if name == "knn" else slice(None)
        models[name] = model.fit(scaled[rows], y[rows])
    return scaler, models


def _scaler() -> Any:
    return make_pipeline(SimpleImputer(), StandardScaler(copy=False))


def _their_candidates(classify: bool) -> dict[str, tuple[Any, dict[str, Any], str | None]]:
    neighbours, alphas = {"n_neighbors": NEIGHBOURS}, {"alpha": PENALTIES}
    if not classify:
        return {
            "baseline": (DummyRegressor(), {}, None),
            "linear": (Ridge(), alphas, None),
            "knn": (KNeighborsRegressor(), neighbours, None),
        }
    return {
        "baseline": (DummyClassifier(), {}, None),
        "naive_bayes": (GaussianNB(), {}, None),
        "logistic": (LogisticRegression(), {"C": [1 / l2 for l2 in PENALTIES]}, "neg_log_loss"),
        "least_squares": (RidgeClassifier(), alphas, None),
        "knn": (KNeighborsClassifier(), neighbours, None),
    }


def _agree(ours: Scores, theirs: Scores) -> bool:
    """The two draw different samples to tune on and for k-NN, hence the 1%."""
    return ours.keys() == theirs.keys() and all(
        np.isclose(ours[name], theirs[name], rtol=0.01) for name in ours
    )


def cases() -> Iterator[Case]:
    peer = "the same protocol in scikit-learn"
    for task, table in (
        ("classification", table_of(100_000)),
        ("regression", table_of(100_000, False)),
    ):
        theirs, work = partial(their_protocol, table), f"compare, 100,000 × 30, {task}"
        yield Case(work, peer, partial(our_protocol, table), theirs, _agree, target=3)
        yield Case(
            f"{work}, with the report",
            f"{peer}, with no report",
            partial(our_command, table),
            theirs,
            _agree,
            target=3,
        )


def growths() -> Iterator[Growth]:
    def prepare(rows: int) -> Callable[[], Any]:
        return partial(our_command, table_of(rows))

    yield Growth("compare, 30 columns, with the report", 100_000, prepare, "n")
