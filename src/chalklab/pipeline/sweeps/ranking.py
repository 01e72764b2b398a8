"""Ranking a sweep's settings. It reads validation scores, and never the held-out rows'."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from chalklab.errors import SettingError
from chalklab.evaluation.metric_names import LOWER_IS_BETTER
from chalklab.pipeline.sweeps.points import Point

DEFAULT_METRIC = {"classification": "balanced_accuracy", "regression": "rmse"}


@dataclass
class Entry:
    """One choice of settings. Its scores are means over the seeds: no seed is a better setting."""

    varied: dict[str, Any]
    points: list[Point]
    scores: dict[str, float]


@dataclass
class Ranking:
    """The entries that answer one question, best first. Scores of two questions do not compare."""

    question: str
    metric: str
    entries: list[Entry]
    stand_in: bool


def rank(points: list[Point]) -> list[Ranking]:
    only_seeds = list(points[0].varied) == ["seed"]
    questions: dict[str, dict[str, list[tuple[Point, dict[str, Any]]]]] = {}
    for point in (point for point in points if point.done):
        result = point.result()
        choice = {key: value for key, value in point.varied.items() if key != "seed" or only_seeds}
        entries = questions.setdefault(_question(result), {})
        entries.setdefault(repr(choice), []).append((point, result | {"choice": choice}))
    return [_ranking(question, list(groups.values())) for question, groups in questions.items()]


def _question(result: dict[str, Any]) -> str:
    settings = result["settings"]
    data = settings["data"]
    target = data["target"] if data["positive"] is None else f"{data['positive']} against the rest"
    dataset = data["source"]["path"] or settings["data_name"]
    return f"Predicting {target or 'the label'} in the {dataset} data"


def _ranking(question: str, groups: list[list[tuple[Point, dict[str, Any]]]]) -> Ranking:
    entries = []
    for group in groups:
        scores = [result["parts"]["validation"]["scores"] for _, result in group]
        means = {name: fmean(_number(each[name]) for each in scores) for name in scores[0]}
        entries.append(Entry(group[0][1]["choice"], [point for point, _ in group], means))
    point, result = groups[0][0]
    metric = (point.validation and point.validation.metric) or DEFAULT_METRIC[result["task"]]
    if not any(metric in entry.scores for entry in entries):
        raise SettingError("validation.metric", f"is {metric}, which these models do not give")
    # Accuracies often tie on small data. Log loss settles that, and then the sweep's own order.
    entries.sort(key=lambda entry: (_badness(entry, metric), _badness(entry, "log_loss")))
    return Ranking(question, metric, entries, result["origin"] == "stand-in")


def _badness(entry: Entry, metric: str) -> float:
    value = entry.scores.get(metric, math.nan)
    if math.isnan(value):
        return math.inf
    return round(value if metric in LOWER_IS_BETTER else -value, 12)


def _number(value: float | str | None) -> float:
    return math.nan if value is None else float(value)
