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
from chalklab.pipeline.sweeps.validation_rows import Validated, cluster_keys, load_rows

DEFAULT_METRIC = {"classification": "balanced_accuracy", "regression": "rmse"}


@dataclass
class Choice:
    """One choice of settings. Its scores are means over the seeds: no seed is a better setting."""

    varied: dict[str, Any]
    order: int = 0  # in the sweep
    points: list[Point] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    interval: tuple[float, float] = math.nan, math.nan  # 95%, of the metric that ranks

    @property
    def label(self) -> str:
        return " ".join(f"{key.rpartition('.')[2]}={value}" for key, value in self.varied.items())

    @cached_property
    def scores(self) -> dict[str, float]:
        return self.mean("validation")

    def parts(self, name: str) -> list[dict[str, Any]]:
        """Return what each seed found on the `train`, `validation` or `test` rows."""
        seeds = [point.result["parts"] for point in self.points]
        return [parts[name] for parts in seeds if name in parts]

    def by_seed(self, metric: str) -> list[float]:
        return [_number(each["scores"].get(metric)) for each in self.parts("validation")]

    def mean(self, part: str, whose: str = "scores") -> dict[str, float]:
        found = [each[whose] for each in self.parts(part)]
        names = found[0] if found else []
        return {name: fmean(_number(each[name]) for each in found) for name in names}


@dataclass
class Ranking:
    """The choices that answer one question, best first. Scores of two questions do not compare."""

    question: str
    metric: str
    choices: list[Choice]
    stand_in: bool

    @property
    def best(self) -> Choice:
        return self.choices[0]

    @property
    def chooses_setting(self) -> bool:
        """False for a sweep of seeds or a learning curve, whose leader is nothing to keep."""
        return bool(self.best.varied.keys() - {"seed", "data.train_rows"})


def rank(points: list[Point]) -> list[Ranking]:
    only_seeds = list(points[0].varied) == ["seed"]
    questions: dict[tuple[str, str], dict[str, Choice]] = {}
    for point in (point for point in points if point.done):
        result = point.result
        varied = {key: value for key, value in point.varied.items() if key != "seed" or only_seeds}
        choices = questions.setdefault((_question(result), result["task"]), {})
        choice = choices.setdefault(repr(varied), Choice(varied, len(choices)))
        choice.points.append(point)
    return [_ranking(asked, list(choices.values())) for (asked, _), choices in questions.items()]


def _question(result: dict[str, Any]) -> str:
    settings = result["settings"]
    data = settings["data"]
    target = data["target"] if data["positive"] is None else f"{data['positive']} against the rest"
    dataset = data["source"]["path"] or settings["data_name"]
    return f"Predicting {target or 'the label'} in the {dataset} data"


def _ranking(question: str, choices: list[Choice]) -> Ranking:
    point = choices[0].points[0]
    metric = (point.validation and point.validation.metric) or DEFAULT_METRIC[point.result["task"]]
    if not any(metric in choice.scores for choice in choices):
        raise SettingError("validation.metric", f"is {metric}, which these models do not give")
    # Accuracies often tie on small data. Log loss settles that, and then the sweep's own order.
    choices.sort(key=lambda choice: (_loss(choice, metric), _loss(choice, "log_loss")))
    _weigh([choice for choice in choices if metric in choice.scores], metric)
    return Ranking(question, metric, choices, point.result["origin"] == "stand-in")


def _weigh(choices: list[Choice], name: str) -> None:
    """Test the choices as a comparison tests its models. Rows that two share are paired."""
    metric = METRICS[METRICS[name].tested_by or name]
    files = [point.file(VALIDATION) for choice in choices for point in choice.points]
    keys = reduce(pd.Index.union, map(cluster_keys, files))

    def load(choice: Choice) -> list[Validated]:
        seeds = zip(choice.points, choice.parts("validation"), strict=True)
        return [load_rows(point.file(VALIDATION), part, metric) for point, part in seeds]

    def over_seeds(seeds: list[Validated], which: str) -> Estimate:
        deviations = np.zeros(len(keys))
        for each in seeds:
            deviations[keys.get_indexer(each.keys)] += getattr(each, which).deviations / len(seeds)
        return Estimate(fmean(getattr(each, which).mean for each in seeds), deviations)

    estimates = []
    for choice in choices:  # one at a time, since each has several columns of all the rows
        seeds = load(choice)
        estimates.append(over_seeds(seeds, "model"))
        if metric.name == name:
            low, high = np.mean([each.sample.interval(each.model) for each in seeds], axis=0)
            choice.interval = float(low), float(high)
    seeds = load(choices[0])
    baseline, bar = over_seeds(seeds, "baseline"), over_seeds(seeds, "bar")
    tested = weigh(seeds[0].sample, estimates, list(map(_link, choices)), baseline, bar)
    for choice, evidence in zip(choices, tested, strict=True):
        choice.evidence = evidence


def _link(choice: Choice) -> Link:
    """Take the middle seed's results, so that no lucky seed decides."""
    found = [each["link"] for each in choice.parts("validation")]
    p_own, p_table = (median_high(each[key] for each in found) for key in ("p_own", "p_table"))
    return Link(p_own, p_table, fmean(each["is_ahead"] for each in found) > 0.5)


def _loss(choice: Choice, metric: str) -> float:
    value = choice.scores.get(metric, math.nan)
    if math.isnan(value):
        return math.inf
    return round(value if METRICS[metric].lower_is_better else -value, 12)


def _number(value: float | str | None) -> float:
    return math.nan if value is None else float(value)
