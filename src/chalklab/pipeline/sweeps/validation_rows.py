"""A point's validation predictions on disk, so that points can be compared row by row."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.inference import Sample
from chalklab.evaluation.link import links_of
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE
from chalklab.evaluation.tasks import Task

MODEL = "model"


class ValidationRows(NamedTuple):
    sample: Sample
    keys: pd.Index  # of the sample's clusters, the same in every point that has those rows
    predictions: dict[str, Predictions]  # the model's and the baseline's


def validation_scores(validation: CrossValidation) -> dict[str, Any]:
    problem, found = validation.problem, validation.predictions
    return {
        "rows": len(validation.y),
        "scores": problem.scores(validation.y, found[MODEL]),
        "baseline": problem.scores(validation.y, found[BASELINE]),
        "folds": len(validation.folds),
        "link": vars(links_of(validation)[MODEL]),
        "task": problem.task.to_plain(),
    }


def save_rows(validation: CrossValidation, path: Path) -> None:
    sample, lines = validation.sample, pd.Series(validation.problem.table.index)
    names = pd.DataFrame({"line": lines, "repeat": lines.groupby(lines).cumcount()})
    keys = pd.util.hash_pandas_object(names.iloc[validation.rows], index=False)
    columns = {
        "y": sample.y,
        "cluster": keys.groupby(sample.clusters).transform("min").to_numpy(),
        "weights": sample.weights,
        "exposure": sample.exposure,
    }
    for name, found in validation.predictions.items():
        columns |= {f"{name} predicted": found.predicted, f"{name} of_truth": found.of_truth}
        if sample.metric.task.costs and found.probabilities.size:  # 1 − of_truth would break ties
            columns |= {f"{name} {code}": found.probabilities[:, code] for code in (0, 1)}
    table = pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
    np.save(path, table.to_records(index=False), allow_pickle=False)


def cluster_keys(path: Path) -> pd.Index:
    return pd.Index(np.load(path, allow_pickle=False)["cluster"]).unique()


def load_rows(path: Path, part: dict[str, Any], metric: str) -> ValidationRows:
    """`part` is what `validation_scores` gave."""
    stored = np.load(path, allow_pickle=False)
    rows = {name: stored[name] for name in stored.dtype.names}
    clusters, keys = pd.factorize(rows["cluster"])
    y, weights = rows["y"], rows.get("weights")
    scoring = METRICS[metric].at(Task.from_plain(part["task"]))
    sample = Sample(scoring, y, clusters, part["folds"], weights, rows.get("exposure"))

    def predictions(name: str) -> Predictions:
        found = Predictions.of(rows[f"{name} predicted"], y, None, weights)
        if f"{name} 0" in rows:
            found = found._replace(probabilities=np.c_[rows[f"{name} 0"], rows[f"{name} 1"]])
        return found._replace(of_truth=rows[f"{name} of_truth"])

    return ValidationRows(sample, pd.Index(keys), {n: predictions(n) for n in (MODEL, BASELINE)})
