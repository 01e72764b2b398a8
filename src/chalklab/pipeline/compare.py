"""`chalklab compare`: a dataset in; a report, scores and models out."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from tqdm import tqdm

from chalklab.data.corpora.gonito import answer_challenge
from chalklab.data.dataset import Dataset, kinds
from chalklab.evaluation.comparison.posing import pose
from chalklab.evaluation.comparison.protocol import run_comparison, steps_of
from chalklab.evaluation.comparison.results import BASELINE, Comparison, Standing
from chalklab.evaluation.comparison.settings import ComparisonSettings
from chalklab.files import plain, write_json, write_text
from chalklab.models.storage import SUFFIX, save_model
from chalklab.pipeline.output_folder import check_folder, replacing_folder
from chalklab.pipeline.results import METRICS
from chalklab.report.comparison import comparison_page
from chalklab.report.comparison_text import comparison_summary
from chalklab.tracking.record import RunRecord

REPORT, CONFIG = "report.html", "config.yaml"


def compare(
    dataset: Dataset,
    settings: ComparisonSettings,
    out: Path,
    *,
    name: str,
    test: Dataset | None = None,
    source: dict[str, Any],
) -> RunRecord:
    """Compare every suitable model, write the results to `out` and print the verdict.

    `source` says where the data came from and how it was read, for the resolved config.
    """
    check_folder(out)
    problem = pose(dataset, settings, test)
    reading = {"columns": kinds(problem.table), "habits": dataset.dialect}
    with tqdm(total=steps_of(problem) + 1, desc="Comparing", unit="step", leave=False) as progress:
        found = run_comparison(problem, progress.update)
        with replacing_folder(out) as folder:
            config = yaml.safe_dump(_config(found, source), allow_unicode=True, sort_keys=False)
            write_text(folder / CONFIG, config)
            write_json(folder / METRICS, _metrics(found))
            write_text(folder / REPORT, comparison_page(found, name, config))
            _save_models(found, reading, folder)
            best = found.models[found.verdict.best.name]
            answer_challenge(folder, dataset, best, source.get("label_key"))
    print(comparison_summary(found), f"\nThe report is {out / REPORT}", sep="\n")
    return _record(found, out, name, source, dataset.origin)


def _model_path(folder: Path, name: str) -> Path:
    return folder / "models" / f"{name}{SUFFIX}"


def _config(found: Comparison, source: dict[str, Any]) -> Any:
    chosen = {each.name: each.setting for each in found.verdict.standings}
    settings = {"source": source, **asdict(found.settings)}
    return plain(settings | {"columns": found.roles, "models": dict(sorted(chosen.items()))})


def _metrics(found: Comparison) -> dict[str, Any]:
    verdict = found.verdict
    return {
        "rows": found.rows,
        "scored_rows": found.scored_rows,
        "task": found.settings.task,
        "metric": found.settings.metric,
        "split": found.split,
        "best": verdict.best.name,
        "beats_baseline": verdict.beats_baseline,
        "tied_with_best": [each.name for each in verdict.standings if each.rivals_best],
        "models": {each.name: each.scores | _evidence(each) for each in verdict.standings},
        "leaks": found.leaks,
        "left_out": [{"column": name, "reason": why} for name, why in found.left_out.items()],
        "notes": found.warnings + found.notes,
    }


def _evidence(model: Standing) -> dict[str, float]:
    low, high = model.interval
    values = {"low": low, "high": high, "p_baseline": model.p_baseline, "p_best": model.p_best}
    return {key: value for key, value in values.items() if value is not None}


def _save_models(found: Comparison, reading: dict[str, Any], folder: Path) -> None:
    for each in found.verdict.standings:
        about = reading | {
            "target": found.settings.target,
            "task": found.settings.task,
            "beats_baseline": each.beats_baseline,
        }
        for name in (each.name, "best") if each is found.verdict.best else (each.name,):
            save_model(found.models[each.name], _model_path(folder, name), about)


def _record(
    found: Comparison, out: Path, name: str, source: dict[str, Any], origin: str
) -> RunRecord:
    standings = found.verdict.standings
    part = "test" if found.has_test else "validation"
    baseline = next(each for each in standings if each.name == BASELINE)
    shared = {f"compare.{key}": value for key, value in asdict(found.settings).items()}
    tags = {"data.name": name, "data.digest": str(source.get("digest", "")), "data.origin": origin}

    def run(model: Standing, run_name: str) -> RunRecord:
        params = {"model": model.name} | {f"model.{k}": v for k, v in model.setting.items()}
        metrics = {f"{part}.{key}": value for key, value in model.scores.items()}
        metrics |= {f"baseline.{part}.{key}": value for key, value in baseline.scores.items()}
        metrics |= {f"compare.{key}": value for key, value in _evidence(model).items()}
        return RunRecord(name, run_name, shared | params, metrics, dict(tags))

    parent = run(found.verdict.best, "compare")
    parent.tags["verdict"] = found.verdict.headline
    parent.artifacts = {file: out / file for file in (REPORT, METRICS, CONFIG)}
    for model in standings:
        parent.children.append(run(model, model.name))
        parent.children[-1].model = _model_path(out, model.name)
    return parent
