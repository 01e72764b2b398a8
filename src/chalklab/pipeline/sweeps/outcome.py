"""What a finished run or sweep prints and saves."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from chalklab.data.wording import counted
from chalklab.data.writing import write_csv
from chalklab.errors import ChalklabError
from chalklab.evaluation.metrics import METRICS, ROWS_TITLES, TITLES
from chalklab.evaluation.run import STAND_IN_STAMP
from chalklab.evaluation.tasks import Task
from chalklab.figures.drawing import draw
from chalklab.files import digest_of, write_bytes
from chalklab.pipeline.composition import Composer, read_layout, read_theme
from chalklab.pipeline.project import Project
from chalklab.pipeline.sweeps.advice import how_to_keep
from chalklab.pipeline.sweeps.picture import boundaries_figure, panels_theme, sweep_figure
from chalklab.pipeline.sweeps.points import RESULT, Point, experiment_names
from chalklab.pipeline.sweeps.ranking import Ranking

MAX_ROWS_SHOWN, MAX_NOTES, WIDTH = 15, 12, 100


def show_points(points: list[Point], package: str | None) -> None:
    """Print what each point would run with, for `--cfg job`."""
    for point in points:
        if point.settings is None or point.validation is None:
            raise ChalklabError(point.error)
        config = asdict(point.settings) | {"validation": asdict(point.validation)}
        del config["data_name"], config["model_name"]
        config = {key: value for key, value in config.items() if value or key != "comparison"}
        for key in package.split(".") if package else ():
            if not isinstance(config, dict) or key not in config:
                raise ChalklabError(f"--package names {package!r}, which is not in the config.")
            config = config[key]
        if len(points) > 1:
            print(f"--- # {point.label}")
        print(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), end="")


def report_point(project: Project, point: Point) -> None:
    if not point.done:
        raise ChalklabError(point.error)
    result, rows = point.result, {}
    for part, found in result["parts"].items():
        rows[f"{found['rows']:,} {ROWS_TITLES[part]}"] = found["scores"]
        if "baseline" in found:
            rows[f"  baseline on {ROWS_TITLES[part]}"] = found["baseline"]
    _print_notes([point])
    print(_text(pd.DataFrame(rows).T.rename(columns=TITLES)))
    if result["stopped"]:
        print(f"The solver stopped with: {', '.join(result['stopped'])}.")
    if result["origin"] == "stand-in":
        print(f"{STAND_IN_STAMP}.")
    folder = point.file(RESULT).parent.relative_to(project.root)
    print(f"The model and its pictures are in {folder}/.")


def report_sweep(
    composer: Composer, axes: dict[str, list[Any]], points: list[Point], rankings: list[Ranking]
) -> list[Path]:
    """Print and save each ranking, and return the files."""
    project, theme, files = composer.project, read_theme(composer.project), []
    key = digest_of([(point.label, point.folder and point.folder.name) for point in points])
    folder = project.outputs / "sweeps" / f"{experiment_names(points)[0]}-{key[:8]}"
    _print_notes([point for point in points if point.done])
    for number, ranking in enumerate(rankings, start=1):
        table, suffix = _table(ranking), f"-{number}" if len(rankings) > 1 else ""
        _print_ranking(composer, ranking, table)
        names = f"ranking{suffix}.csv", f"sweep{suffix}.png", f"boundaries{suffix}.png"
        table_file, scores_file, boundaries_file = (folder / name for name in names)
        write_csv(table.assign(stand_in=ranking.stand_in), table_file)
        write_bytes(scores_file, draw(sweep_figure(ranking, axes), "png", theme))
        write_bytes(boundaries_file, draw(boundaries_figure(ranking), "png", panels_theme(theme)))
        files += [table_file, scores_file, boundaries_file]
    if rankings:
        shown = folder.relative_to(project.root).as_posix()
        print(f"\nThe full table and the picture are in {shown}/.")
    for point in points:
        if not point.done:
            print(f"FAILED {point.label}: {point.error}")
    return files


def _print_notes(points: list[Point]) -> None:
    notes = list(dict.fromkeys(note for point in points for note in point.result["notes"]))
    for note in notes[:MAX_NOTES]:
        print(textwrap.fill(note, WIDTH, initial_indent="- ", subsequent_indent="  "))
    if len(notes) > MAX_NOTES:
        print(f"- … and {len(notes) - MAX_NOTES} more, in each point's {RESULT}.")


def _print_ranking(composer: Composer, ranking: Ranking, table: pd.DataFrame) -> None:
    stand_in = f" {STAND_IN_STAMP}." if ranking.stand_in else ""
    print(f"\n{ranking.title}. Ranked on validation {TITLES[ranking.metric]}.{stand_in}")
    # The settings, the deciding score and its spread are all that fit a terminal.
    spare = [name for name in table if name in METRICS and name not in (ranking.metric, "log_loss")]
    narrow = table.drop(columns=[*spare, "folder"]).set_index("rank").dropna(axis=1, how="all")
    print(_text(narrow.head(MAX_ROWS_SHOWN)))
    if len(table) > MAX_ROWS_SHOWN:
        print(f"… and {len(table) - MAX_ROWS_SHOWN} more.")
    print(f"\n{textwrap.fill(_verdict(ranking), WIDTH)}")
    winner = ranking.best.points[0].settings
    assert winner is not None
    # The lectures have no guards. Their few rows seldom beat a baseline, but are for experiments.
    is_worth_keeping = ranking.best.evidence.beats_baseline or not winner.data.guards
    if is_worth_keeping and ranking.chooses_setting:
        print(f"\n{how_to_keep(composer, read_layout(composer.project), winner)}")


def _verdict(ranking: Ranking) -> str:
    best, metric = ranking.best, METRICS[ranking.metric]
    ours, theirs = best.scores[metric.name], best.mean("validation", "baseline")[metric.name]
    scores = f"{metric.title} {metric.written(ours)}, against {metric.written(theirs)}"
    if best.evidence.beats_baseline and not best.evidence.is_ahead:
        proper = TITLES[Task.from_plain(best.parts("validation")[0]["task"]).proper]
        words = [f"The best point beats the baseline in {proper}, though it has {scores}."]
    elif best.evidence.beats_baseline:
        words = [f"The best point beats the baseline: {scores}."]
    elif any(choice.evidence.beats_baseline for choice in ranking.choices):
        words = [f"The best point does not clearly beat the baseline: {scores}."]
    else:
        words = [f"No point beats the baseline. The leading one has {scores}."]
    if ranking.reason:
        words.append(ranking.reason)
    if metric.name == "mae":
        words.append("MAE rewards medians, which need not add up to the true total.")
    if len(ranking.choices) > 1:
        rivals = sum(choice.evidence.rivals_best for choice in ranking.choices)
        words.append(f"It does not differ significantly from {counted(rivals, 'other point')}.")
    if metric.name in (held_out := best.mean("test")):
        rows = best.points[0].result["parts"]["test"]["rows"]
        value = metric.written(held_out[metric.name])
        words.append(f"On {rows:,} held-out rows it has {metric.title} {value}: quote that score.")
    return " ".join(words)


def _table(ranking: Ranking) -> pd.DataFrame:
    rows = []
    for place, choice in enumerate(ranking.choices, start=1):
        scores: dict[str, Any] = {ranking.metric: choice.scores.get(ranking.metric)}
        scores["low"], scores["high"] = choice.interval
        seeds = {}
        if "seed" in choice.points[0].varied.keys() - choice.varied:
            seeds, by_seed = {"seeds": len(choice.points)}, choice.by_seed(ranking.metric)
            scores |= {"seed_min": min(by_seed), "seed_max": max(by_seed)}
        scores["tied_with_best"] = place == 1 or choice.evidence.rivals_best
        scores |= {k: v for k, v in choice.scores.items() if k not in ("precision", "recall")}
        settings = {key: str(value) for key, value in choice.varied.items()}
        folder = f"outputs/points/{choice.points[0].file(RESULT).parent.name}"
        rows.append({"rank": place} | settings | seeds | scores | {"folder": folder})
    return pd.DataFrame(rows)


def _text(table: pd.DataFrame) -> str:
    return str(table.to_string(float_format="{:.4g}".format, na_rep="-", index_names=False))
