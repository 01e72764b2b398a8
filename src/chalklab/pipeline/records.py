"""A run's result, in the shape that MLflow and `dvc metrics` show."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chalklab.evaluation.settings import RunSettings
from chalklab.tracking.record import RunRecord


def headline(result: Mapping[str, Any]) -> str:
    """Sum up a result in a line that says which rows it is on."""
    from chalklab.evaluation.metrics import HEADLINE, ROWS_TITLES, TITLES

    part = "test" if "test" in result["parts"] else "train"
    found = result["parts"][part]
    metric = HEADLINE[result["task"]]
    remarks = [f"baseline {found['baseline'][metric]:.3g}"]
    if result["stopped"]:
        remarks.append(f"stopped: {_stop_reasons(result)}")
    if result["origin"] == "stand-in":
        remarks.append("stand-in data")
    return (
        f"{TITLES[metric]} {found['scores'][metric]:.3g} on {found['rows']:,} {ROWS_TITLES[part]} "
        f"({'; '.join(remarks)})"
    )


def metrics_of(result: Mapping[str, Any]) -> dict[str, float]:
    """Return the scores under names that say which rows they are on, such as `test.accuracy`."""
    metrics: dict[str, Any] = {}
    for part, found in reversed(result["parts"].items()):  # MLflow's charts start with the first
        metrics |= {f"{part}.{name}": value for name, value in found["scores"].items()}
        baseline = found.get("baseline", {})
        metrics |= {f"baseline.{part}.{name}": value for name, value in baseline.items()}
    return {name: float(value) for name, value in metrics.items() if value is not None}


def record_of(
    result: Mapping[str, Any], experiment: str, name: str, model: Path, artifacts: dict[str, Path]
) -> RunRecord:
    settings = RunSettings.from_plain(result["settings"])
    tags = {
        "data.name": settings.data_name,
        "data.digest": result["data_digest"],
        "data.origin": result["origin"],
    }
    if result["stopped"]:
        tags["stopped"] = _stop_reasons(result)
    return RunRecord(
        experiment,
        name,
        params={"experiment": settings.name} | settings.flat(),
        metrics=metrics_of(result),
        tags=tags,
        curves={"cost": result["cost"]} if result["cost"] else {},
        artifacts=artifacts,
        model=model if model.exists() else None,
    )


def _stop_reasons(result: Mapping[str, Any]) -> str:
    return ", ".join(dict.fromkeys(result["stopped"]))
