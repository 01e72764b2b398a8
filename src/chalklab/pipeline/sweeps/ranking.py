"""Ranking a sweep's settings. It reads validation scores, and never the held-out rows'."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from statistics import fmean, median_high
from typing import Any

import numpy as np
import pandas as pd

from chalklab.errors import SettingError
from chalklab.evaluation.inference import Estimate, Evidence, Link, gather_evidence
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.selection import Contender, by_score, choose_best, contenders
from chalklab.evaluation.settings import BASELINE
from chalklab.pipeline.sweeps.points import VALIDATION, Point
from chalklab.pipeline.sweeps.validation_rows import MODEL, ValidationRows, cluster_keys, load_rows

DEFAULT_METRIC = "balanced_accuracy"  # for classes that have no comparison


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
    """The choices for one dataset and target, best first. Scores on two targets do not compare."""

    title: str
    metric: str
    choices: list[Choice]
    stand_in: bool
    reason: str = ""  # why the best is not the choice with the best score

    @property
    def best(self) -> Choice:
        return self.choices[0]

    @property
    def chooses_setting(self) -> bool:
        """False for a sweep of seeds or a learning curve, whose leader is nothing to keep."""
        return bool(self.best.varied.keys() - {"seed", "data.train_rows"})


def rank(points: list[Point]) -> list[Ranking]:
    only_seeds = list(points[0].varied) == ["seed"]
    by_target: dict[tuple[str, str], dict[str, Choice]] = {}
    for point in (point for point in points if point.done):
        result = point.result
        varied = {key: value for key, value in point.varied.items() if key != "seed" or only_seeds}
        choices = by_target.setdefault((_target_title(result), result["task"]), {})
        choice = choices.setdefault(repr(varied), Choice(varied, len(choices)))
        choice.points.append(point)
    return [_ranking(title, list(choices.values())) for (title, _), choices in by_target.items()]


def _target_title(result: dict[str, Any]) -> str:
    settings = result["settings"]
    data = settings["data"]
    target = data["target"] if data["positive"] is None else f"{data['positive']} against the rest"
    dataset = data["source"]["path"] or settings["data_name"]
    return f"Predicting {target or 'the label'} in the {dataset} data"


def _ranking(title: str, choices: list[Choice]) -> Ranking:
    point = choices[0].points[0]
    metric = DEFAULT_METRIC
    if point.result["task"] == "regression" or (point.settings and point.settings.comparison):
        metric = point.result["parts"]["validation"]["task"]["metric"]
    metric = (point.validation and point.validation.metric) or metric
    if not (scored := [choice for choice in choices if metric in choice.scores]):
        raise SettingError("validation.metric", f"is {metric}, which these points do not give")
    ranked, reason = _ranked_and_tested(scored, metric)
    ranked += [choice for choice in choices if metric not in choice.scores]
    return Ranking(title, metric, ranked, point.result["origin"] == "stand-in", reason)


def _ranked_and_tested(choices: list[Choice], name: str) -> tuple[list[Choice], str]:
    """Order and test the choices as a comparison does its models. Shared rows are paired."""
    metric, tested_by = METRICS[name], METRICS[name].tested_by or name
    files = [point.file(VALIDATION) for choice in choices for point in choice.points]
    keys = reduce(pd.Index.union, map(cluster_keys, files))

    def load(choice: Choice) -> list[ValidationRows]:
        seeds = zip(choice.points, choice.parts("validation"), strict=True)
        return [load_rows(point.file(VALIDATION), part, tested_by) for point, part in seeds]

    def over_seeds(seeds: list[ValidationRows], estimates: list[Any]) -> Estimate:
        deviations = np.zeros(len(keys))
        for rows, each in zip(seeds, estimates, strict=True):
            deviations[keys.get_indexer(rows.keys)] += each.deviations / len(seeds)
        return Estimate(fmean(each.mean for each in estimates), deviations)

    among = {}
    for at, choice in enumerate(choices):  # one at a time, since each has columns of all the rows
        seeds = load(choice)
        found = [contenders(rows.sample, rows.predictions)[MODEL] for rows in seeds]
        deciding, proper, flaws = map(list, zip(*found, strict=True))
        estimate = over_seeds(seeds, deciding)
        if name == tested_by:
            ends = [rows.sample.interval(each) for rows, each in zip(seeds, deciding, strict=True)]
            choice.interval = tuple(np.mean(ends, axis=0).tolist())
        elif metric.is_rate:  # its own value, with the errors of the metric that tests it
            estimate = replace(estimate, mean=1 - choice.scores[name])
        flaw = flaws[0] if all(flaws) else ""
        among[at] = Contender(estimate, over_seeds(seeds, proper) if all(proper) else None, flaw)

    sample = load(choices[by_score(among)[0]])[0].sample
    best = choose_best(sample, among, [at for at in among if _is_preferred(choices[at])])
    order = sorted(by_score(among), key=lambda at: at != best.key)
    seeds = load(choices[best.key])
    baselines = [rows.sample.estimates(rows.predictions)[BASELINE] for rows in seeds]
    bars = [rows.sample.to_beat(each) for rows, each in zip(seeds, baselines, strict=True)]
    baseline, bar = over_seeds(seeds, baselines), over_seeds(seeds, bars)
    if name != tested_by and metric.is_rate:
        loss = 1 - choices[best.key].mean("validation", "baseline")[name]
        baseline, bar = replace(baseline, mean=loss), replace(bar, mean=loss)
    ranked = [choices[at] for at in order]
    estimates = [among[at].deciding for at in order]
    tested = gather_evidence(sample, estimates, list(map(_link, ranked)), baseline, bar)
    for choice, evidence in zip(ranked, tested, strict=True):
        choice.evidence = evidence
    leads = f"In {metric.title}, {choices[best.leader].label} leads"
    return ranked, best.reason and f"{leads}{best.reason}."


def _is_preferred(choice: Choice) -> bool:
    settings = choice.points[0].settings
    return bool(settings and settings.comparison and settings.comparison["preferred"])


def _link(choice: Choice) -> Link:
    """Take the middle seed's results, so that no lucky seed decides."""
    found = [each["link"] for each in choice.parts("validation")]
    p_own, p_table = (median_high(each[key] for each in found) for key in ("p_own", "p_table"))
    return Link(p_own, p_table, fmean(each["is_ahead"] for each in found) > 0.5)


def _number(value: float | str | None) -> float:
    return math.nan if value is None else float(value)
