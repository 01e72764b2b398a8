"""Scoring a run beside the trivial baseline, on each set of rows by name."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from chalklab.evaluation.metric_names import HEADLINE, ROWS_TITLES, TITLES
from chalklab.evaluation.resampling import k_fold
from chalklab.evaluation.scores import confusion, score
from chalklab.figures.standard import thinned_updates
from chalklab.models.base import predict_with_probabilities
from chalklab.runs.rows import Rows
from chalklab.runs.run import Run
from chalklab.seeds import derive_seed


def assess(run: Run) -> dict[str, Any]:
    """Return a run's result: its settings, its scores under `train` and `test`, and its fit."""
    parts = {"train": run.train} | ({"test": run.test} if run.test else {})
    return {
        "settings": asdict(run.settings),
        "origin": run.dataset.origin,
        "features": list(run.train.X.columns),
        "notes": run.dataset.notes,
        "task": run.task,
        "parts": {name: _assess_rows(run, rows) for name, rows in parts.items()},
        "stopped": [str(reason) for reason in getattr(run.estimator, "stop_reasons_", [])],
        "updates": list(getattr(run.estimator, "n_updates_", [])),
        "cost": _cost_curve(run.estimator),
    }


def cross_validate(run: Run, folds: int) -> dict[str, Any]:
    """Score the run's settings on folds of its training rows. Held-out rows play no part."""
    model, X = run.model, run.train.X
    if run.settings.data.kind == "numbers":  # nothing is learnt from the columns, so skip them
        model, X = run.estimator, run.model[:-1].transform(X)
    seed = derive_seed(run.settings.seed, "validation")
    found = k_fold(model, X, run.train.y, folds=folds, random_state=seed)
    return {"rows": len(found.truth), "scores": found.scores}


def headline(result: dict[str, Any]) -> str:
    """Sum up a result in a line that says which rows it is on."""
    part = "test" if "test" in result["parts"] else "train"
    found = result["parts"][part]
    metric = HEADLINE[result["task"]]
    remarks = [f"baseline {found['baseline'][metric]:.3g}"]
    remarks += [f"stopped: {', '.join(dict.fromkeys(result['stopped']))}"] * bool(result["stopped"])
    remarks += ["stand-in data"] * (result["origin"] == "stand-in")
    return (
        f"{TITLES[metric]} {found['scores'][metric]:.3g} on {found['rows']:,} {ROWS_TITLES[part]} "
        f"({'; '.join(remarks)})"
    )


def _assess_rows(run: Run, rows: Rows) -> dict[str, Any]:
    predicted, scores = _answer_and_score(run.model, rows.X, rows.y)
    baseline = DummyClassifier() if run.classifies else DummyRegressor()
    baseline.fit(run.train.y, run.train.y)  # it looks at no feature
    return {
        "rows": len(rows.y),
        "scores": scores,
        "baseline": _answer_and_score(baseline, rows.y, rows.y)[1],
        "confusion": confusion(rows.y, predicted) if run.classifies else None,
    }


def _answer_and_score(model: Any, X: Any, truth: Any) -> tuple[Any, dict[str, float]]:
    predicted, probabilities = predict_with_probabilities(model, X)
    return predicted, score(truth, predicted, probabilities, getattr(model, "classes_", None))


def _cost_curve(estimator: Any) -> list[tuple[int, float]]:
    """Return the cost by update. For several models it is the mean, each held at its end."""
    histories = getattr(estimator, "cost_history_", None)
    if not histories:
        return []
    updates = thinned_updates(max(map(len, histories)))
    costs = np.mean([np.take(history, updates, mode="clip") for history in histories], axis=0)
    return list(zip(updates.tolist(), costs.tolist(), strict=True))
