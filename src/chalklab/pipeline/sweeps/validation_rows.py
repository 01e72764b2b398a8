"""A point's validation predictions on disk, so that points can be compared row by row."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.cross_validation import CrossValidation
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.inference import Estimate, Sample
from chalklab.evaluation.link import links_of
from chalklab.evaluation.metrics import Metric, scores_of
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.settings import BASELINE, DataSettings, ProblemSettings
from chalklab.evaluation.two_classes import Stakes


class Validated(NamedTuple):
    sample: Sample
    keys: pd.Index  # of the sample's clusters, the same in every point that has those rows
    model: Estimate
    baseline: Estimate
    bar: Estimate  # that the baseline sets


def check_metric(metric: str, data: DataSettings, path: Path) -> None:
    """Refuse a metric of two classes for any other target, before a point is fitted."""
    asked = ProblemSettings(data.target, metric=metric, **data.for_guards)
    try:
        make_problem(Dataset.load(path), asked, data=replace(data, guards=False))
    except ChalklabError as error:  # a point reports any other fault in its own terms
        if isinstance(error, SettingError) and error.key == "metric":
            raise SettingError("validation.metric", error.problem) from None


def validation_scores(validation: CrossValidation) -> dict[str, Any]:
    task, found = validation.problem.settings.task, validation.predictions
    stakes = validation.problem.stakes
    baseline, model = (scores_of(task, validation.y, each, (), stakes) for each in found.values())
    return {
        "rows": len(validation.y),
        "scores": model,
        "baseline": baseline,
        "folds": len(validation.folds),
        "link": vars(links_of(validation)["model"]),
        "positive": stakes and stakes.positive,
    }


def save_rows(validation: CrossValidation, path: Path) -> None:
    labels = validation.problem.table.index[validation.rows]
    keys = pd.Series(pd.util.hash_array(labels.to_numpy()))
    columns = {
        "y": validation.y,
        "cluster": keys.groupby(validation.sample.clusters).transform("min"),
    }
    for name, found in validation.predictions.items():
        columns |= {f"{name} predicted": found.predicted, f"{name} of_truth": found.of_truth}
        if validation.problem.stakes and found.probabilities.size:  # 1 − of_truth would break ties
            columns |= {f"{name} {code}": found.probabilities[:, code] for code in (0, 1)}
    np.save(path, pd.DataFrame(columns).to_records(index=False), allow_pickle=False)


def cluster_keys(path: Path) -> pd.Index:
    return pd.Index(np.load(path, allow_pickle=False)["cluster"]).unique()


def load_rows(path: Path, part: dict[str, Any], metric: Metric) -> Validated:
    """`part` is what `validation_scores` gave."""
    rows = np.load(path, allow_pickle=False)
    clusters, keys = pd.factorize(rows["cluster"])
    metric = metric.at(Stakes(part["positive"]))
    sample = Sample(metric, rows["y"], clusters, part["folds"])

    def estimate(name: str) -> Estimate:
        found = Predictions.of(rows[f"{name} predicted"], sample.y)
        found = found._replace(of_truth=rows[f"{name} of_truth"])
        if metric.stakes:
            found = found._replace(probabilities=np.c_[rows[f"{name} 0"], rows[f"{name} 1"]])
        return sample.estimate(metric.losses(sample.y, found))

    baseline = estimate(BASELINE)
    return Validated(sample, pd.Index(keys), estimate("model"), baseline, sample.to_beat(baseline))
