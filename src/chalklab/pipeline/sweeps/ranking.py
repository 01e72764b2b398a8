"""Ranking a sweep's settings. It reads validation scores, and never the held-out rows'."""

import math
from dataclasses import dataclass, field
from functools import cached_property, reduce
from statistics import fmean, median_high
from typing import Any

import numpy as np
import pandas as pd

from chalklab.errors import SettingError
from chalklab.evaluation.inference import Estimate, Evidence, Link, weigh
from chalklab.evaluation.metrics import METRICS
from chalklab.pipeline.sweeps.points import VALIDATION, Point
from chalklab.pipeline.sweeps.validation_rows import Validated, load_rows

DEFAULT_METRIC = {"classification": "balanced_accuracy", "regression": "rmse"}


@dataclass
class Entry:
    """One choice of settings. Its scores are means over the seeds: no seed is a better setting."""

    varied: dict[str, Any]
    order: int = 0  # in the sweep
    points: list[Point] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    interval: tuple[float, float] = math.nan, math.nan  # 95%, of the metric that ranks

    @property
    def label(self) -> str:
        return " ".join(f"{key.rpartition('.')[2]}={value}" for key, value in self.varied.items())

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.mean("validation")

    def by_seed(self, metric: str) -> list[float]:
        return [_number(each["parts"]["validation"]["scores"].get(metric)) for each in self.results]

    def mean(self, part: str, whose: str = "scores") -> dict[str, float]:
        found = [each["parts"][part][whose] for each in self.results if part in each["parts"]]
        names = found[0] if found else []
        return {name: fmean(_number(each[name]) for each in found) for name in names}


@dataclass
class Ranking:
    """The entries that answer one question, best first. Scores of two questions do not compare."""

    question: str
    metric: str
    entries: list[Entry]
    stand_in: bool


def rank(points: list[Point]) -> list[Ranking]:
    only_seeds = list(points[0].varied) == ["seed"]
    questions: dict[tuple[str, str], dict[str, Entry]] = {}
    for point in (point for point in points if point.done):
        result = point.result()
        choice = {key: value for key, value in point.varied.items() if key != "seed" or only_seeds}
        entries = questions.setdefault((_question(result), result["task"]), {})
        entry = entries.setdefault(repr(choice), Entry(choice, len(entries)))
        entry.points.append(point)
        entry.results.append(result)
    return [_ranking(asked, list(entries.values())) for (asked, _), entries in questions.items()]


def _question(result: dict[str, Any]) -> str:
    settings = result["settings"]
    data = settings["data"]
    target = data["target"] if data["positive"] is None else f"{data['positive']} against the rest"
    dataset = data["source"]["path"] or settings["data_name"]
    return f"Predicting {target or 'the label'} in the {dataset} data"


def _ranking(question: str, entries: list[Entry]) -> Ranking:
    point, result = entries[0].points[0], entries[0].results[0]
    metric = (point.validation and point.validation.metric) or DEFAULT_METRIC[result["task"]]
    if not any(metric in entry.scores for entry in entries):
        raise SettingError("validation.metric", f"is {metric}, which these models do not give")
    # Accuracies often tie on small data. Log loss settles that, and then the sweep's own order.
    entries.sort(key=lambda entry: (_badness(entry, metric), _badness(entry, "log_loss")))
    _weigh([entry for entry in entries if metric in entry.scores], metric)
    return Ranking(question, metric, entries, result["origin"] == "stand-in")


def _weigh(entries: list[Entry], name: str) -> None:
    """Test the entries as a comparison tests its models. Rows that two share are paired."""
    metric = METRICS[METRICS[name].tested_by or name]
    seeds = [
        [
            load_rows(point.file(VALIDATION), result["parts"]["validation"], metric)
            for point, result in zip(entry.points, entry.results, strict=True)
        ]
        for entry in entries
    ]
    keys = reduce(pd.Index.union, (each.keys for found in seeds for each in found))

    def over_seeds(found: list[Validated], which: str) -> Estimate:
        deviations = np.zeros(len(keys))
        for each in found:
            deviations[keys.get_indexer(each.keys)] += getattr(each, which).deviations / len(found)
        return Estimate(fmean(getattr(each, which).mean for each in found), deviations)

    estimates = [over_seeds(found, "model") for found in seeds]
    baseline, bar = (over_seeds(seeds[0], which) for which in ("baseline", "bar"))
    tested = weigh(seeds[0][0].sample, estimates, list(map(_link, entries)), baseline, bar)
    for entry, evidence, found in zip(entries, tested, seeds, strict=True):
        entry.evidence = evidence
        if metric.name == name:
            ends = np.mean([each.sample.interval(each.model) for each in found], axis=0)
            entry.interval = float(ends[0]), float(ends[1])


def _link(entry: Entry) -> Link:
    """Take the middle seed's results, so that no lucky seed decides."""
    found = [each["parts"]["validation"]["link"] for each in entry.results]
    p_own, p_table = (median_high(each[key] for each in found) for key in ("p_own", "p_table"))
    return Link(p_own, p_table, fmean(each["is_ahead"] for each in found) > 0.5)


def _badness(entry: Entry, metric: str) -> float:
    value = entry.scores.get(metric, math.nan)
    if math.isnan(value):
        return math.inf
    return round(value if METRICS[metric].lower_is_better else -value, 12)


def _number(value: float | str | None) -> float:
    return math.nan if value is None else float(value)
