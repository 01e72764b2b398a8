"""A trained model together with its settings and its rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from chalklab.data.dataset import Dataset, kinds
from chalklab.errors import ChalklabError
from chalklab.models.storage import load_model, save_model
from chalklab.runs.building import build, class_named
from chalklab.runs.rows import Rows, select_rows, target_of
from chalklab.runs.settings import RunSettings

STAND_IN_STAMP = "Stand-in data, not the lecture's original"


@dataclass(frozen=True)
class Run:
    """`model` takes a DataFrame by column name; `estimator`, its last step, takes a matrix."""

    settings: RunSettings
    dataset: Dataset
    train: Rows
    test: Rows | None
    model: Pipeline

    @classmethod
    def fit(cls, settings: RunSettings, dataset: Dataset) -> "Run":
        encoder, _ = settings.targets
        estimator = build(settings.model, settings.seed)
        takes_text = settings.data.kind == "corpus" and get_tags(estimator).input_tags.string
        encode = build({"_target_": encoder, **settings.text}, settings.seed)
        model = Pipeline(
            [("encode", "passthrough" if takes_text else encode), ("model", estimator)]
        )
        run = cls._with_rows(settings, dataset, model)
        with fitting(settings.name):
            model.fit(run.train.X, run.train.y)
        return run

    @classmethod
    def load(cls, settings: RunSettings, dataset: Dataset, path: Path) -> "Run":
        # The project's own config names this class, so it is trusted as the project is.
        model = load_model(path, trusted=[class_named(settings.model["_target_"])])
        return cls._with_rows(settings, dataset, model)

    @classmethod
    def _with_rows(cls, settings: RunSettings, dataset: Dataset, model: Pipeline) -> "Run":
        rows = select_rows(dataset, settings.data, settings.seed, classify=is_classifier(model[-1]))
        return cls(settings, dataset, *rows, model)

    def save(self, path: Path) -> None:
        about = {
            "columns": kinds(self.train.X),
            "habits": self.dataset.dialect,
            "target": target_of(self.settings.data),
            "task": self.task,
        }
        save_model(self.model, path, about)

    @property
    def estimator(self) -> Any:
        return self.model[-1]

    @property
    def classifies(self) -> bool:
        return bool(is_classifier(self.estimator))

    @property
    def task(self) -> str:
        return "classification" if self.classifies else "regression"

    @property
    def axis_columns(self) -> list[str]:
        """The features in the dataset's order, so that runs on the same ones get the same axes."""
        return [name for name in self.dataset.table.columns if name in self.train.X]

    @property
    def stamp(self) -> str:
        """The footnote that every figure and table of this run must carry."""
        return STAND_IN_STAMP if self.dataset.origin == "stand-in" else ""

    def axis_label(self, column: str) -> str:
        unit = self.settings.data.units.get(column)
        return f"{column} ({unit})" if unit else column


@contextmanager
def fitting(name: str) -> Iterator[None]:
    """Say which run an estimator refused. Why a solver stopped is in the results, not a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            yield
        except (ValueError, TypeError) as error:
            raise ChalklabError(f"{name}: {str(error).strip().splitlines()[0]}") from error
