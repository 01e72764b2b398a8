"""What a user can say about a comparison. The command line is generated from these fields."""

from dataclasses import dataclass, field
from typing import Any

from chalklab.errors import SettingError
from chalklab.rules import Rule, enforce, one_of, whole

CLASSIFICATION, REGRESSION = "classification", "regression"
# Balanced accuracy, but a class of a few rows weighs less. `auto` picks it where there is one.
TEMPERED = "tempered_recall"
METRICS = {
    CLASSIFICATION: ("accuracy", "balanced_accuracy", TEMPERED, "log_loss"),
    REGRESSION: ("rmse", "mae"),
}
BALANCED = ("balanced_accuracy", TEMPERED)
MOST_FOLDS = 20

_RULES = {
    "task": one_of("auto", *METRICS),
    "metric": one_of("auto", *METRICS[CLASSIFICATION], *METRICS[REGRESSION]),
    "folds": Rule(lambda v: whole(2).holds(v) and v <= MOST_FOLDS, f"from 2 to {MOST_FOLDS}"),
    "repeats": one_of("auto", "copies", "independent"),
    "seed": Rule(lambda v: whole(0).holds(v) and v < 2**32, "a whole number from 0 to 2³² − 1"),
}


def _option(default: Any, explanation: str) -> Any:
    return field(default=default, metadata={"help": explanation})


@dataclass
class ComparisonSettings:
    target: str | None = _option(None, "the column to predict; a corpus needs none")
    task: str = _option("auto", "auto, classification or regression")
    metric: str = _option(
        "auto", f"what decides: auto, {', '.join(METRICS[CLASSIFICATION])}, rmse or mae"
    )
    folds: int = _option(5, "the number of outer folds")
    group: str | None = _option(None, "a column whose rows must stay together, such as a patient")
    time: str | None = _option(None, "a date or number column: train on the past, score the future")
    drop: list[str] = field(default_factory=list, metadata={"help": "columns to leave out"})
    keep: list[str] = field(
        default_factory=list,
        metadata={"help": "columns to use even if they look like an identifier or a leak"},
    )
    repeats: str = _option(
        "auto", "what identical rows are: auto, copies (kept in one fold) or independent"
    )
    seed: int = _option(0, "the seed of the folds and samples")

    def check_settings(self) -> None:
        """Raise a `SettingError` that names the first impossible setting."""
        enforce(self, _RULES)
        if self.task != "auto":
            self.check_metric(self.task)

    def check_metric(self, task: str) -> None:
        if self.metric not in ("auto", *METRICS[task]):
            wanted = one_of(*METRICS[task]).wanted
            raise SettingError("metric", f"must be {wanted} for {task}, not {self.metric!r}")
