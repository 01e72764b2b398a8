"""What a finished run or sweep prints, saves and hands to MLflow."""

import re
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from chalklab.data.wording import counted
from chalklab.data.writing import write_csv
from chalklab.errors import ChalklabError
from chalklab.evaluation.metrics import METRICS, PROPER, ROWS_TITLES, TITLES
from chalklab.evaluation.run import STAND_IN_STAMP
from chalklab.figures.drawing import draw
from chalklab.files import digest_of, plain, write_bytes
from chalklab.pipeline.composition import NO_EXPERIMENT, Composer, read_layout
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import record_of
from chalklab.pipeline.results import chapter_title
from chalklab.pipeline.sweeps.advice import how_to_keep
from chalklab.pipeline.sweeps.picture import boundaries_figure, sweep_figure
from chalklab.pipeline.sweeps.points import MODEL, RESULT, Point
from chalklab.pipeline.sweeps.ranking import Ranking, rank
from chalklab.tracking.record import RunRecord

MOST_ROWS_SHOWN, MOST_NOTES, WIDTH = 15, 12, 100


def show_points(points: list[Point], package: str | None) -> None:
    """Print what each point would run with, for `--cfg job`."""
    for point in points:
        if point.settings is None or point.validation is None:
            raise ChalklabError(point.error)
        config = asdict(point.settings) | {"validation": asdict(point.validation)}
        del config["data_name"], config["model_name"]
        for key in package.split(".") if package else ():
            if not isinstance(config, dict) or key not in config:
                raise ChalklabError(f"--package names {package!r}, which is not in the config.")
            config = config[key]
        if len(points) > 1:
            print(f"--- # {point.label}")
        print(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), end="")


def report_point(composer: Composer, point: Point) -> RunRecord:
    if not point.done:
        raise ChalklabError(point.error)
    result = point.result()
    rows = {}
    for part, found in result["parts"].items():
        rows[f"{found['rows']:,} {ROWS_TITLES[part]}"] = found["scores"]
        if "baseline" in found:
            rows[f"  baseline on {ROWS_TITLES[part]}"] = found["baseline"]
    _print_notes([result])
    print(_text(pd.DataFrame(rows).T.rename(columns=TITLES)))
    if result["stopped"]:
        print(f"The solver stopped with: {', '.join(result['stopped'])}.")
    if result["origin"] == "stand-in":
        print(f"{STAND_IN_STAMP}.")
    print(f"The model and its pictures are in {_shown(composer, point.folder)}.")
    given = [f"{key}={value}" for key, value in point.overrides.items()]
    name = _brief(" ".join(given))
    return _record(
        point, _mlflow_experiment(composer.project, read_layout(composer.project), [point]), name
    )


def report_sweep(composer: Composer, axes: dict[str, list[Any]], points: list[Point]) -> RunRecord:
    layout = read_layout(composer.project)
    swept = " × ".join(points[0].varied)
    key = digest_of([(point.label, point.folder and point.folder.name) for point in points])
    subjects = _subjects(points)
    folder = composer.project.outputs / "sweeps" / f"{subjects[0]}-{key[:8]}"
    experiment = _mlflow_experiment(composer.project, layout, points)
    parent = RunRecord(
        experiment,
        _brief(f"sweep {swept} ({', '.join(subjects)})"),
        tags={"sweep": " ".join(f"{k}={','.join(map(str, v))}" for k, v in axes.items())},
        failed=not all(point.done for point in points),
        children=[_record(point, experiment, _brief(point.label)) for point in points],
    )
    rankings = rank(points)
    _print_notes([point.result() for point in points if point.done])
    for number, ranking in enumerate(rankings, start=1):
        table = _table(ranking)
        stand_in = f" {STAND_IN_STAMP}." * ranking.stand_in
        print(f"\n{ranking.question}. Ranked on validation {TITLES[ranking.metric]}.{stand_in}")
        print(_text(_brief_table(table, ranking).head(MOST_ROWS_SHOWN)))
        if len(table) > MOST_ROWS_SHOWN:
            print(f"… and {len(table) - MOST_ROWS_SHOWN} more.")
        winner = ranking.entries[0].points[0]
        print(f"\n{textwrap.fill(_verdict(ranking), WIDTH)}")
        # A lecture's few rows seldom prove a link, and its data is there to be experimented on.
        is_guarded = winner.settings is not None and winner.settings.data.guards
        is_found = ranking.entries[0].evidence.beats_baseline or not is_guarded
        if is_found and winner.varied.keys() - {"seed", "data.train_rows"}:
            print(f"\n{how_to_keep(composer, layout, winner)}")
        suffix = f"-{number}" * (len(rankings) > 1)
        names = f"ranking{suffix}.csv", f"sweep{suffix}.png", f"boundaries{suffix}.png"
        files = {name: folder / name for name in names}
        table_path, scores_path, boundaries_path = files.values()
        write_csv(table.assign(stand_in=ranking.stand_in), table_path)
        write_bytes(scores_path, draw(sweep_figure(ranking, axes), "png"))
        write_bytes(boundaries_path, draw(boundaries_figure(ranking), "png"))
        parent.artifacts |= files
    if len(rankings) == 1:
        [ranking] = rankings
        best = ranking.entries[0]
        parent.metrics[f"best.validation.{ranking.metric}"] = best.scores[ranking.metric]
        if ranking.metric in (held_out := best.mean("test")):
            parent.metrics[f"best.test.{ranking.metric}"] = held_out[ranking.metric]
        parent.tags["best"] = " ".join(f"{key}={value}" for key, value in best.varied.items())
        of_winner = parent.children[points.index(best.points[0])].tags
        parent.tags |= {
            name: value for name, value in of_winner.items() if name.startswith("data.")
        }
    if rankings:
        print(f"\nThe full table and the picture are in {_shown(composer, folder)}.")
    for point in points:
        if not point.done:
            print(f"FAILED {point.label}: {point.error}")
    return parent


def _print_notes(results: list[dict[str, Any]]) -> None:
    notes = list(dict.fromkeys(note for result in results for note in result["notes"]))
    for note in notes[:MOST_NOTES]:
        print(textwrap.fill(note, WIDTH, initial_indent="- ", subsequent_indent="  "))
    if len(notes) > MOST_NOTES:
        print(f"- … and {len(notes) - MOST_NOTES} more, in each point's {RESULT}.")


def _verdict(ranking: Ranking) -> str:
    best, metric = ranking.entries[0], METRICS[ranking.metric]
    ours, theirs = best.scores[metric.name], best.mean("validation", "baseline")[metric.name]
    scores = f"{metric.title} {metric.written(ours)}, against {metric.written(theirs)}"
    if best.evidence.beats_baseline and not best.evidence.is_ahead:
        proper = TITLES[PROPER[metric.task]]
        words = [f"The best point beats the baseline in {proper}, though it has {scores}."]
    elif best.evidence.beats_baseline:
        words = [f"The best point beats the baseline: {scores}."]
    elif any(entry.evidence.beats_baseline for entry in ranking.entries):
        words = [f"The best point does not clearly beat the baseline: {scores}."]
    else:
        words = [f"No point beats the baseline. The leading one has {scores}."]
    if len(ranking.entries) > 1:
        rivals = sum(entry.evidence.rivals_best for entry in ranking.entries)
        words.append(f"{counted(rivals, 'other point')} cannot be told from it.")
    if metric.name in (held_out := best.mean("test")):
        rows = best.results[0]["parts"]["test"]["rows"]
        value = metric.written(held_out[metric.name])
        words.append(f"On {rows:,} held-out rows it has {metric.title} {value}: quote that score.")
    return " ".join(words)


def _table(ranking: Ranking) -> pd.DataFrame:
    rows = []
    for place, entry in enumerate(ranking.entries, start=1):
        scores: dict[str, Any] = {ranking.metric: entry.scores.get(ranking.metric)}
        scores["low"], scores["high"] = entry.interval
        seeds = {}
        if "seed" in entry.points[0].varied.keys() - entry.varied:
            seeds, by_seed = {"seeds": len(entry.points)}, entry.by_seed(ranking.metric)
            scores |= {"seed_min": min(by_seed), "seed_max": max(by_seed)}
        scores["tied_with_best"] = place == 1 or entry.evidence.rivals_best
        scores |= {k: v for k, v in entry.scores.items() if k not in ("precision", "recall")}
        settings = {key: str(value) for key, value in entry.varied.items()}
        folder = f"outputs/points/{Path(str(entry.points[0].folder)).name}"
        rows.append({"rank": place} | settings | seeds | scores | {"folder": folder})
    return pd.DataFrame(rows)


def _brief_table(table: pd.DataFrame, ranking: Ranking) -> pd.DataFrame:
    """Keep what fits a terminal: the settings, the deciding score and its spread."""
    spare = [name for name in table if name in METRICS and name not in (ranking.metric, "log_loss")]
    return table.drop(columns=[*spare, "folder"]).set_index("rank").dropna(axis=1, how="all")


def _record(point: Point, experiment: str, name: str) -> RunRecord:
    if point.folder is None or not point.done:
        params = plain(point.settings.flat() if point.settings else point.overrides)
        return RunRecord(experiment, name, params, tags={"error": point.error}, failed=True)
    files = {path.name: path for path in sorted(point.folder.glob("*.png"))}
    files[RESULT] = point.folder / RESULT
    return record_of(point.result(), experiment, name, point.folder / MODEL, files)


def _brief(name: str) -> str:
    """MLflow's table shows only the first twenty or so letters of a run's name."""
    return re.sub(r"(?<!\S)(model\.|experiment=)", "", name)


def _subjects(points: list[Point]) -> list[str]:
    """Return the points' experiments or, for those that have none, their datasets."""
    runs = [point.settings for point in points if point.settings]
    names = [run.data_name if run.experiment == NO_EXPERIMENT else run.experiment for run in runs]
    return list(dict.fromkeys(names))


def _mlflow_experiment(project: Project, layout: Layout, points: list[Point]) -> str:
    """File runs beside the pipeline's run of the same experiment, or else under their dataset."""
    homes: dict[str, None] = {}
    for settings in (point.settings for point in points if point.settings):
        place = layout.experiments.get(settings.experiment)
        same_data = place is not None and place.dataset == settings.data_name
        title = chapter_title(project, place.chapter) if place and same_data else None
        homes[title or settings.data_name] = None
    return " + ".join(homes)


def _text(table: pd.DataFrame) -> str:
    return str(table.to_string(float_format="{:.4g}".format, na_rep="-", index_names=False))


def _shown(composer: Composer, path: Path | None) -> str:
    return f"{Path(str(path)).relative_to(composer.project.root)}/"
