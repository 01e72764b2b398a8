"""The structured configs: every key that a user can set, with its type, default and rule.

The command line is generated from these, so this module loads no library.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from chalklab.data.sources import Source
from chalklab.errors import SettingError
from chalklab.rules import FRACTION, NONE, Rule, check, enforce, one_of, whole

BASELINE = "baseline"
MAX_FOLDS = 20
WEIGHT_KEYS = ("frequency", "weight", "exposure")
# Of a dataset and of its comparison.
GUARD_KEYS = ("group", "time", "drop", "keep", "repeats", *WEIGHT_KEYS)
SCORING_KEYS = ("task", "metric", "positive", "cost", "folds")  # of a comparison, for its runs too

_REPEATS = one_of("auto", "copies", "independent")
SEED = Rule(lambda v: whole(0).holds(v) and v < 2**32, "a whole number from 0 to 2³² − 1")


def _help(explanation: str, metavar: str | None) -> dict[str, Any]:
    return {"help": explanation, "metavar": metavar}


def _option(default: Any, explanation: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata=_help(explanation, metavar))


@dataclass
class ProblemSettings:
    """What to predict, how to score it, and what the guards should know."""

    target: str | None = _option(None, "the column to predict; a corpus needs none", "COLUMN")
    task: str = _option("auto", "auto, classification or regression")
    metric: str = _option(
        "auto", "what decides, such as accuracy, roc_auc, log_loss, deviance or mae"
    )
    folds: int = _option(5, "the number of outer folds", "N")
    group: str | None = _option(None, "keep rows of one value together, as a patient's", "COLUMN")
    time: str | None = _option(None, "train on the past, and score the future", "COLUMN")
    drop: list[str] = field(default_factory=list, metadata=_help("columns to leave out", "COLUMN"))
    keep: list[str] = field(
        default_factory=list, metadata=_help("columns to use despite the guards", "COLUMN")
    )
    repeats: str = _option(
        "auto", "what identical rows are: auto, copies (kept in one fold) or independent"
    )
    seed: int = _option(0, "the seed of the folds, samples and models", "N")
    positive: str | None = _option(
        None, "of two classes, the one that is sought (default: 1, yes, or the rarer)", "LABEL"
    )
    cost: str | None = _option(
        None, "what a missed positive and a false alarm cost, such as 10:1", "MISS:ALARM"
    )
    frequency: str | None = _option(None, "how many cases each row stands for", "COLUMN")
    weight: str | None = _option(None, "each row's sampling weight, as in a survey", "COLUMN")
    exposure: str | None = _option(
        None, "the time or size over which a count or an amount arose", "COLUMN"
    )

    @property
    def named_columns(self) -> dict[str, str]:
        """The columns that have a part of their own, by the key that names each."""
        keys = ("target", "group", "time", *WEIGHT_KEYS)
        return {key: name for key in keys if (name := getattr(self, key))}

    @property
    def costs(self) -> tuple[float, float] | None:
        """The costs of a miss and of a false alarm."""
        if self.cost is None:
            return None
        with suppress(ValueError):
            miss, alarm = map(float, self.cost.split(":"))
            if min(miss, alarm) > 0 and math.isfinite(miss + alarm):
                return miss, alarm
        hint = " (YAML needs quotes, or it reads 10:1 as 601)" if self.cost.isdigit() else ""
        wanted = f"two numbers above 0 as MISS:ALARM, such as '10:1'{hint}"
        raise SettingError("cost", f"must be {wanted}, not {self.cost!r}")

    def check_settings(self) -> None:
        """Raise a `SettingError` that names the first impossible setting."""
        from chalklab.evaluation.metrics import COST, METRICS
        from chalklab.evaluation.tasks import KINDS

        folds = Rule(lambda v: whole(2).holds(v) and v <= MAX_FOLDS, f"from 2 to {MAX_FOLDS}")
        rules = {"task": one_of("auto", *KINDS), "folds": folds, "repeats": _REPEATS, "seed": SEED}
        enforce(self, rules)
        suited = [each for each in METRICS.values() if self.task in ("auto", each.task.kind)]
        deciding = [each.name for each in suited if each.loss]
        if self.metric not in ("auto", *deciding):
            task = "" if self.task == "auto" else f" for {self.task}"
            wanted = one_of(*deciding).wanted
            raise SettingError("metric", f"must be {wanted}{task}, not {self.metric!r}")
        if self.metric == COST and self.cost is None:
            raise SettingError("cost", "must be given as MISS:ALARM for the cost to decide")
        if self.costs and self.metric != "auto" and not METRICS[self.metric].needs_probabilities:
            raise SettingError("cost", f"sets a threshold that does not suit the {self.metric}")


@dataclass
class ComparisonSettings(ProblemSettings):
    models: list[str] = field(
        default_factory=list,
        metadata=_help(
            "just these and the baseline: names in conf/model/, or import paths such as "
            "sklearn.svm.SVC. The name `default` stands for all that suit",
            "NAME",
        ),
    )


@dataclass
class DataSettings:
    """A dataset, and the rows and columns of it that a model sees."""

    source: Source = field(default_factory=Source)
    # "table" is imputed, scaled and encoded; "numbers" reach the model as they are.
    kind: str = "table"
    target: str | None = None
    features: list[str] | None = None  # None is every other column that passes the guards
    positive: Any = None  # a class to set against the rest
    skip_rows: int = 0
    extra_rows: list[Any] = field(default_factory=list)
    holdout: Any = 0  # a number of rows, or a fraction
    shuffle: bool = True  # false holds out the last rows
    train_rows: Any = None  # a number or a fraction of the training rows, for learning curves
    units: dict[str, str] = field(default_factory=dict)
    guards: bool = True  # against identifiers, leaks, duplicates and unnamed groups
    group: str | None = None
    time: str | None = None
    drop: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    repeats: str = "auto"
    frequency: str | None = None
    weight: str | None = None
    exposure: str | None = None

    def check_settings(self) -> None:
        kind, holdout = one_of("numbers", "table", "corpus"), whole(0) | FRACTION
        enforce(
            self, {"kind": kind, "skip_rows": whole(0), "holdout": holdout, "repeats": _REPEATS}
        )
        share = Rule(lambda v: isinstance(v, float) and 0 < v <= 1, "a fraction up to 1.0")
        check("train_rows", self.train_rows, whole(2) | share | NONE)
        if (self.source.builtin is None) == (self.source.path is None):
            raise SettingError("source", "needs either a path or the name of a builtin dataset")
        if self.target is None and self.kind != "corpus":
            raise SettingError("target", "must name the column to predict")
        if self.features == []:
            raise SettingError("features", "must name some columns, or be null for all")
        if not all(isinstance(row, dict) for row in self.extra_rows):
            raise SettingError("extra_rows", "must be a list of rows, each as {column: value}")

    def max_rows(self, available: int) -> int | None:
        """Return how many of the training rows to fit on."""
        if isinstance(self.train_rows, float):
            return max(2, round(self.train_rows * available))
        return self.train_rows

    @property
    def for_guards(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in GUARD_KEYS}


@dataclass
class ValidationSettings:
    """How a sweep ranks its points."""

    folds: int | None = None  # None is the comparison's, or 5
    metric: str | None = None

    def check_settings(self) -> None:
        from chalklab.evaluation.metrics import METRICS

        check("folds", self.folds, whole(2) | NONE)
        check("metric", self.metric, one_of(*METRICS, None))


@dataclass
class RunSettings:
    """Everything that decides a run's result, apart from its data file and the code.

    `model` and `text` hold constructor arguments, so each class's signature is their schema.
    """

    experiment: str
    variant: str | None
    seed: int
    data_name: str
    data: DataSettings
    model_name: str
    model: dict[str, Any]
    text: dict[str, Any]
    # If the dataset has a comparison: its `SCORING_KEYS`, and the model's part in it.
    comparison: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.experiment if self.variant is None else f"{self.experiment}.{self.variant}"

    def flat(self) -> dict[str, Any]:
        """Return the settings under the keys that the command line uses, such as `model.k`."""
        data = {k: v for k, v in vars(self.data).items() if k not in ("source", "units")}
        data = {k: v for k, v in data.items() if v or k not in WEIGHT_KEYS}
        source = self.data.source.given()
        sections = {"data": data, "data.source": source, "model": self.model, "text": self.text}
        sections["comparison"] = self.comparison or {}
        return {"data": self.data_name, "model": self.model_name, "seed": self.seed} | {
            f"{section}.{key}": value
            for section, values in sections.items()
            for key, value in values.items()
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "RunSettings":
        data = replace(DataSettings(**plain["data"]), source=Source(**plain["data"]["source"]))
        return replace(cls(**plain), data=data)
