"""A finished run or sweep, as MLflow's records."""

import re
from pathlib import Path
from typing import Any

from chalklab.files import plain
from chalklab.pipeline.composition import read_layout
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import record_of
from chalklab.pipeline.results import chapter_title
from chalklab.pipeline.sweeps.points import MODEL, RESULT, Point, as_overrides, experiment_names
from chalklab.pipeline.sweeps.ranking import Ranking
from chalklab.tracking.record import BEST_TAG, SWEEP_TAG, RunRecord


def run_record(project: Project, point: Point) -> RunRecord:
    return _record(point, _experiment(project, [point]), as_overrides(point.overrides))


def sweep_record(
    project: Project,
    axes: dict[str, list[Any]],
    points: list[Point],
    rankings: list[Ranking],
    files: list[Path],
) -> RunRecord:
    """Return a parent with a child for each point. A winner is tagged under each of its seeds."""
    experiment = _experiment(project, points)
    children = {point: _record(point, experiment, point.label) for point in points}
    for ranking in rankings:
        for point in ranking.best.points if ranking.chooses_setting else ():
            children[point].tags[BEST_TAG] = "true"
    swept = " × ".join(points[0].varied)
    parent = RunRecord(
        experiment,
        _short(f"sweep {swept} ({', '.join(experiment_names(points))})"),
        tags={SWEEP_TAG: as_overrides({key: ",".join(map(str, axes[key])) for key in axes})},
        artifacts={path.name: path for path in files},
        failed=not all(point.done for point in points),
        children=list(children.values()),
    )
    if len(rankings) == 1:
        best, metric = rankings[0].best, rankings[0].metric
        for part in ("validation", "test"):
            if metric in (scores := best.mean(part)):
                parent.metrics[f"best.{part}.{metric}"] = scores[metric]
        of_data = {k: v for k, v in children[best.points[0]].tags.items() if k.startswith("data.")}
        parent.tags |= {BEST_TAG: as_overrides(best.varied)} | of_data
    return parent


def _record(point: Point, experiment: str, name: str) -> RunRecord:
    if not point.done:
        params = plain(point.settings.flat() if point.settings else point.overrides)
        return RunRecord(experiment, _short(name), params, tags={"error": point.error}, failed=True)
    result = point.file(RESULT)
    files = {path.name: path for path in [*sorted(result.parent.glob("*.png")), result]}
    return record_of(point.result, experiment, _short(name), point.file(MODEL), files)


def _short(name: str) -> str:
    """MLflow's table shows only the first twenty or so letters of a run's name."""
    return re.sub(r"(?<!\S)(model\.|experiment=)", "", name)


def _experiment(project: Project, points: list[Point]) -> str:
    """File runs beside the pipeline's run of the same experiment, or else under their dataset."""
    places = read_layout(project).experiments
    runs = [point.settings for point in points if point.settings]
    names = []
    for experiment, data in dict.fromkeys((run.experiment, run.data_name) for run in runs):
        place = places.get(experiment)
        title = chapter_title(project, place.chapter) if place and place.dataset == data else None
        names.append(title or data)
    return " + ".join(dict.fromkeys(names))
