"""The structured configs: every key that a run has, with its type, default and rule."""

from dataclasses import dataclass, field, replace
from typing import Any

from chalklab.data.sources import ORIGINAL_OF, Source
from chalklab.errors import SettingError
from chalklab.evaluation.metric_names import TITLES
from chalklab.rules import FRACTION, NONE, enforce, one_of, whole

ENCODER_OF = {
    "numbers": "chalklab.features.encoder.NumericColumns",
    "table": "chalklab.models.TableEncoder",
    "corpus": "chalklab.models.TextVectorizer",
}


@dataclass
class DataSettings:
    """A dataset, and the rows and columns of it that a model sees."""

    source: Source = field(default_factory=Source)
    # "table" is imputed, scaled and encoded; "numbers" reach the model as they are.
    kind: str = "table"
    target: str | None = None
    features: list[str] | None = None  # None is every other column, but for identifiers
    positive: Any = None  # a class to set against the rest
    skip_rows: int = 0
    extra_rows: list[Any] = field(default_factory=list)
    holdout: Any = 0  # a number of rows, or a fraction
    shuffle: bool = True  # false holds out the last rows
    units: dict[str, str] = field(default_factory=dict)

    def check_settings(self) -> None:
        rules = {"kind": one_of(*ENCODER_OF), "skip_rows": whole(0), "holdout": whole(0) | FRACTION}
        enforce(self, rules)
        if (self.source.builtin is None) == (self.source.path is None):
            raise SettingError("source", "needs either a path or the name of a builtin dataset")
        if self.source.path is None and self.source.builtin not in ORIGINAL_OF:
            raise SettingError("source.builtin", f"must be one of {', '.join(ORIGINAL_OF)}")
        if self.target is None and self.kind != "corpus":
            raise SettingError("target", "must name the column to predict")
        if self.features == []:
            raise SettingError("features", "must name some columns, or be null for all")
        if not all(isinstance(row, dict) for row in self.extra_rows):
            raise SettingError("extra_rows", "must be a list of rows, each as {column: value}")


@dataclass
class Validation:
    folds: int = 5
    metric: str | None = None

    def check_settings(self) -> None:
        enforce(self, {"folds": whole(2), "metric": one_of(*TITLES) | NONE})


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

    @property
    def name(self) -> str:
        return self.experiment if self.variant is None else f"{self.experiment}.{self.variant}"

    @property
    def targets(self) -> list[str]:
        """The dotted names of the classes that the run is made of."""
        return [ENCODER_OF[self.data.kind], self.model["_target_"]]

    def flat(self) -> dict[str, Any]:
        """Return the settings under the keys that the command line uses, such as `model.k`."""
        data = {k: v for k, v in vars(self.data).items() if k not in ("source", "units")}
        source = self.data.source.given()
        sections = {"data": data, "data.source": source, "model": self.model, "text": self.text}
        return {"data": self.data_name, "model": self.model_name, "seed": self.seed} | {
            f"{section}.{key}": value
            for section, values in sections.items()
            for key, value in values.items()
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "RunSettings":
        data = replace(DataSettings(**plain["data"]), source=Source(**plain["data"]["source"]))
        return replace(cls(**plain), data=data)
