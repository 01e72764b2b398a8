"""The small files that git tracks and that `dvc metrics` and `dvc plots` read."""

from typing import Any

from chalklab.evaluation.metrics import HEADLINE, ROWS_TITLES
from chalklab.files import replacing, write_json, write_text
from chalklab.pipeline.output_folder import MANIFEST
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import comparison_metrics, run_results
from chalklab.pipeline.rounding import rounded_scores


def write_summaries(project: Project) -> None:
    results = {name: _rounded_run(each) for name, each in run_results(project).items()}
    comparisons = {name: _rounded_comparison(e) for name, e in comparison_metrics(project).items()}
    metrics = {name: _every_score(result) for name, result in results.items()}
    metrics |= {f"compare.{name}": found for name, found in comparisons.items()}
    write_json(project.reports / "metrics.json", metrics)

    # DVC gives each file a row and each key a column, so these are many and narrow.
    with replacing(project.scores) as folder:
        write_json(folder / MANIFEST, {})  # DVC warns of an empty folder, and this is not exported
        for name, result in results.items():
            write_json(folder / f"{name}.json", _run_row(result))
        for name, found in comparisons.items():
            for model in found["models"]:
                write_json(folder / f"compare.{name}.{model}.json", _comparison_row(found, model))

    costs = [
        f"{name},{update},{cost!r}\n"
        for name, result in results.items()
        for update, cost in result["cost"]
    ]
    write_text(project.reports / "cost.csv", "run,update,cost\n" + "".join(costs))


def _rounded_run(result: dict[str, Any]) -> dict[str, Any]:
    parts = {
        name: part
        | rounded_scores(
            {key: part[key] for key in ("scores", "baseline")},
            oscillating="oscillating" in (result["stopped"] or []),
            scale=part["baseline"].get("rmse") or 1,
        )
        for name, part in result["parts"].items()
    }
    return result | {"parts": parts}


def _rounded_comparison(found: dict[str, Any]) -> dict[str, Any]:
    return dict(rounded_scores(found, scale=found["models"]["baseline"].get("rmse") or 1))


def _every_score(result: dict[str, Any]) -> dict[str, Any]:
    metrics = {"data": result["origin"]}
    if result["stopped"]:
        metrics["stopped"] = ", ".join(result["stopped"])
    for part, found in result["parts"].items():
        metrics[part] = {"rows": found["rows"], **found["scores"], "baseline": found["baseline"]}
        if found["confusion"]:
            metrics[part]["confusion"] = _by_label(**found["confusion"])
    return metrics


def _by_label(labels: list[Any], counts: list[list[int]]) -> dict[Any, dict[Any, int]]:
    """Return the confusion matrix as true class -> predicted class -> rows, without the zeros."""
    return {
        truth: {label: count for label, count in zip(labels, row, strict=True) if count}
        for truth, row in zip(labels, counts, strict=True)
    }


def _run_row(result: dict[str, Any]) -> dict[str, Any]:
    part = "test" if "test" in result["parts"] else "train"
    found = result["parts"][part]
    row = _row(found["scores"], found["baseline"], HEADLINE[result["task"]])
    return row | {"scored_on": f"{found['rows']} {ROWS_TITLES[part]}", "data": result["origin"]}


def _comparison_row(found: dict[str, Any], model: str) -> dict[str, Any]:
    row = _row(found["models"][model], found["models"]["baseline"], found["metric"])
    return row | {"scored_on": f"{found['scored_rows']} {ROWS_TITLES['test']}"}


def _row(scores: dict[str, float], baseline: dict[str, float], metric: str) -> dict[str, Any]:
    others = {name: scores[name] for name in ("f1", "log_loss") if name in scores}
    return {metric: scores.get(metric), "baseline": baseline[metric]} | others
