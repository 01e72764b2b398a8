"""The protocol of `chalklab compare`, written with scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# Chalklab's own values, repeated so that the peer's process does not pay for importing it.
PENALTIES = (1.0, 10.0, 0.1, 100.0, 0.01, 1e3, 1e4)
NEIGHBOURS = (9, 15, 5, 25, 3, 41, 1, 65)
TUNING_ROWS = NEIGHBOUR_ROWS = 10_000

Scores = dict[str, float]


def their_protocol(table: pd.DataFrame, boosting: bool) -> Scores:
    """The same folds, grids and samples, with each split scaled once for all models."""
    X, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    classify = y.dtype.kind == "i"
    splitter = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    folds = list(splitter.split(X, y))
    final = np.arange(len(y)), np.arange(1)  # the fit to keep
    # A process for each fold is the quickest way for scikit-learn to use two cores.
    *parts, _ = Parallel(2)(
        delayed(_answers)(X, y, *rows, classify, boosting) for rows in [*folds, final]
    )
    truth = np.concatenate([y[test] for _, test in folds])
    measure = metrics.accuracy_score if classify else metrics.root_mean_squared_error
    return {name: measure(truth, np.concatenate([p[name] for p in parts])) for name in parts[0]}


def _answers(
    X: Any, y: Any, train: Any, test: Any, classify: bool, boosting: bool
) -> dict[str, Any]:
    scaler, models = _tuned_and_fitted(X[train], y[train], classify, boosting)
    queries = scaler.transform(X[test])
    return {
        name: model.predict_proba(queries).argmax(1)
        if hasattr(model, "predict_proba")
        else model.predict(queries)
        for name, model in models.items()
    }


def _tuned_and_fitted(X: Any, y: Any, classify: bool, boosting: bool) -> tuple[Any, dict[str, Any]]:
    sample, _ = train_test_split(np.arange(len(y)), train_size=TUNING_ROWS, random_state=0)
    inner, held_out = train_test_split(np.arange(TUNING_ROWS), test_size=0.2, random_state=0)
    tuning = _scaler().fit(X[sample[inner]]).transform(X[sample])
    scaler, models = _scaler(), {}
    scaled = scaler.fit_transform(X)
    for name, (model, grid, scoring) in their_candidates(classify, boosting).items():
        if grid:
            search = GridSearchCV(model, grid, scoring=scoring, cv=[(inner, held_out)], refit=False)
            model.set_params(**search.fit(tuning, y[sample]).best_params_)
        rows = sample[:NEIGHBOUR_ROWS] if name == "knn" else slice(None)
        models[name] = model.fit(scaled[rows], y[rows])
    return scaler, models


def _scaler() -> Any:
    return make_pipeline(SimpleImputer(), StandardScaler(copy=False))


def their_candidates(classify: bool, boosting: bool) -> dict[str, Any]:
    booster = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    return _simple_candidates(classify) | ({"boosting": (booster(), {}, None)} if boosting else {})


def _simple_candidates(classify: bool) -> dict[str, tuple[Any, dict[str, Any], str | None]]:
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
