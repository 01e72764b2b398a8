"""The one way from new rows to answers, behind the command, Python, MLflow and its server."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from chalklab.data.dataset import TEXT
from chalklab.data.options import KINDS
from chalklab.data.tables import read_table
from chalklab.data.wording import counted, first_few
from chalklab.errors import ChalklabError, SettingError
from chalklab.features.encoder import TableEncoder
from chalklab.models.balancing import BalancedClassifier
from chalklab.models.base import predict_with_probabilities
from chalklab.prediction import intervals
from chalklab.prediction.guesses import find_guesses
from chalklab.prediction.limits import interval_limits
from chalklab.prediction.profile import Profile, completed_profile
from chalklab.prediction.shapley import Explainer
from chalklab.prediction.target import MEDIAN_NOTE, check_exposure, on_target_scale
from chalklab.spelling import source_column

PREDICTION, PROBABILITY, LOW, HIGH, WARNING = "prediction", "probability_", "low", "high", "warning"
STATISTIC = "statistic"


def _with_reading(name: str) -> Any:
    """Return the pipeline's method of this name, for rows that are still to be read."""

    def inherited(self: "TablePipeline") -> Any:
        return getattr(super(TablePipeline, self), name)

    def method(self: "TablePipeline", X: Any, **params: Any) -> Any:
        return inherited(self)(self.read(X), **params)

    method.__name__, method.__doc__ = name, f"Read the rows, then call `Pipeline.{name}`."
    return available_if(inherited)(method)


class TablePipeline(Pipeline):
    """A fitted pipeline that finds its columns by name, and reads them as its training file was.

    `about` is what its file says of it, as docs/model-format.md lists. Fitting again forgets that.
    """

    about: Mapping[str, Any] = {}

    @classmethod
    def of(cls, pipeline: Pipeline, about: Mapping[str, Any]) -> Self:
        """Return a pipeline with the same steps."""
        model = cls(**pipeline.get_params(deep=False))
        model.about = about
        if len(model) == 2 and hasattr(model[-1], "name_features") and model.columns:
            model[-1].name_features(_feature_names(model[0]))
        return model

    @property
    def columns(self) -> dict[str, str]:
        """The kind of each column that the model takes."""
        columns, exposure = self.about.get("columns", {}), self.about.get("exposure")
        return columns | {exposure: "number"} if columns and exposure else columns

    @property
    def profile(self) -> Profile:
        return completed_profile(self.about.get("profile"), self[0], self.columns)

    @property
    def gives_medians(self) -> bool:
        return self.about.get("statistic") == "median"

    def read(self, rows: Any) -> Any:
        """Return the model's columns of a DataFrame, a dictionary or a list of records."""
        if not self.columns or (table := _as_table(rows, list(self.columns))) is None:
            return rows
        dialect = self.about.get("dialect") or {}
        is_corpus = self.columns == {TEXT: "text"} and "separator" not in dialect
        if not is_corpus or TEXT not in table:  # a corpus's texts stay as they are
            table = read_table(table, like=self.columns, dialect=dialect).table
        return self.cells_of(table)

    def cells_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Pick the model's columns from what the reader gave, with gaps as training had them."""
        table = table[list(self.columns)]
        for name, codes in self.about.get("codes", {}).items():
            if name in table and (is_code := table[name].isin(codes)).any():
                table[name] = table[name].mask(is_code)
        for name, known in self.about.get("profile", {}).items():
            if "gap" in known and table[name].hasnans:
                table[name] = table[name].astype("str").fillna(known["gap"])
        check_exposure(self.about, table)
        return table

    @available_if(lambda self: hasattr(self[-1], "predict"))
    def predict(self, X: Any, **params: Any) -> Any:
        """Read the rows and predict, within the target's bounds and for each row's exposure."""
        if self.gives_medians:
            warnings.warn(MEDIAN_NOTE, stacklevel=2)
        predicted = super().predict(table := self.read(X), **params)
        return predicted if params else on_target_scale(self.about, predicted, table)

    predict_proba = _with_reading("predict_proba")
    predict_log_proba = _with_reading("predict_log_proba")
    decision_function = _with_reading("decision_function")
    transform = _with_reading("transform")

    @available_if(lambda self: hasattr(self[-1], "score"))
    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        """Score the answers that `predict` gives."""
        if not self.about.keys() & {"floor", "ceiling", "exposure"}:
            return super().score(self.read(X), y, sample_weight, **params)
        from sklearn.metrics import r2_score

        return r2_score(y, self.predict(X), sample_weight=sample_weight)

    @available_if(lambda self: hasattr(self[-1], "summary"))
    def summary(self, **options: Any) -> str:
        """Return the last step's table of parameters, under the columns' names."""
        return self[-1].summary(**options)

    def answers(self, rows: Any, interval: float | None = None) -> pd.DataFrame:
        """Return the columns of `chalklab predict`, under the rows' own index."""
        return self.answers_for_cells(self.read(rows), interval)

    def answers_for_cells(self, table: pd.DataFrame, interval: float | None) -> pd.DataFrame:
        """`answers`, for what `read` or `cells_of` gave."""
        self.check_interval(interval)
        steps, profile = self.plain(), self.profile
        predicted, probabilities = predict_with_probabilities(steps, table)
        predicted = on_target_scale(self.about, np.reshape(predicted, len(table)), table)
        answers, guesses = {PREDICTION: predicted}, find_guesses(table, profile)
        if self.gives_medians:
            answers[STATISTIC] = "median"
        if probabilities is not None:
            names = [f"{PROBABILITY}{label}" for label in self.classes_]
            answers |= dict(zip(names, probabilities.T, strict=True))
        if interval is not None:

            def predict(rows: pd.DataFrame) -> Any:
                return on_target_scale(self.about, np.ravel(steps.predict(rows)), rows)

            limits = interval_limits(
                self.about, predict, table, predicted, profile, guesses, interval
            )
            answers[LOW], answers[HIGH] = limits
        return pd.DataFrame(answers | {WARNING: guesses.warnings()}, table.index)

    def explain(self, rows: Any, scale: str | None = None) -> pd.DataFrame:
        """Return a typical row's answer, then each column's contribution. They add up.

        For a table, each row has a row of these, on one `scale`: by default the target or the
        probability, or else "log-odds" or "score". For one row and no `scale`, they run down a
        column for each scale.
        """
        if self.gives_medians:
            warnings.warn(MEDIAN_NOTE, stacklevel=2)
        cells = self.read(rows)
        if len(cells) == 1 and scale is None:
            return self.explainer().of_row(cells).terms()
        return self.explainer().of_table(cells, scale)

    def explainer(self) -> Explainer:
        profile = self.profile
        cells = {name: [profile.get(name, {}).get("typical")] for name in self.columns}
        if exposure := self.about.get("exposure"):
            cells[exposure] = [1]
        typical_row = self.read(pd.DataFrame(cells, dtype=object))
        return Explainer(self.plain(), self.about, typical_row, self._positive())

    def _positive(self) -> Any:
        """Return the class that is spoken of, if there are two: as chosen, or else the second."""
        if len(classes := getattr(final := self[-1], "classes_", [])) != 2:
            return None
        if (name := self.about.get("positive")) is not None:
            return classes[int(str(classes[1]) == str(name))]
        return classes[final.priors_.argmin() if isinstance(final, BalancedClassifier) else 1]

    def check_interval(self, level: float | None) -> None:
        if level is None:
            return
        if is_classifier(self):
            raise SettingError("interval", "is for a model of a number, and this one gives classes")
        intervals.quantile(self.about.get("errors"), level)

    def decision_rule(self) -> str:
        """State the threshold, for a model of two classes that has one."""
        positive, threshold = self.about.get("positive"), self.about.get("threshold")
        if isinstance(final := self[-1], BalancedClassifier) and threshold is None:
            if len(final.classes_) != 2 or not hasattr(final, "predict_proba"):
                return ""
            rarer = final.priors_.argmin()
            positive, threshold = final.classes_[rarer], final.priors_[rarer] / final.priors_.sum()
        if threshold is None:
            return ""
        return (
            f"A row is called {str(positive)!r} where its probability is above the threshold of "
            f"{threshold:.3g} ({100 * threshold:.3g}%)."
        )

    def plain(self) -> Pipeline:
        """Return the steps alone, which take rows that have been read."""
        return Pipeline(**self.get_params(deep=False))

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        self.about = {key: value for key, value in self.about.items() if key != "exposure"}
        table = self.read(X) if _has_all(X, self.columns) else X
        kept = ("columns", "dialect", "codes") if table is not X else ()
        super().fit(table, y, **params)
        self.about = {key: self.about[key] for key in kept if key in self.about}
        return self

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if isinstance(index, slice) and part.steps and part.steps[0] is self.steps[0]:
            part.about = self.about  # so `model[:-1].transform` reads the rows too
        return part


def names_columns(about: Mapping[str, Any]) -> bool:
    """Tell whether a file's notes give each column's kind. A user's own notes may hold anything."""
    columns = about.get("columns")
    return bool(columns) and isinstance(columns, dict) and all(k in KINDS for k in columns.values())


def _has_all(rows: Any, columns: Mapping[str, str]) -> bool:
    return isinstance(rows, pd.DataFrame) and set(columns) <= set(rows.columns)


def _feature_names(encoder: Any) -> list[str] | None:
    """Name a matrix's columns, and say of each that is no longer in its own units."""
    if not hasattr(encoder, "get_feature_names_out"):
        return None
    scaler = encoder.scaler_ if isinstance(encoder, TableEncoder) else None
    scaled = 0 if scaler is None else scaler.n_features_in_
    names = encoder.get_feature_names_out()
    return [*(f"{name} (standardised)" for name in names[:scaled]), *names[scaled:]]


def _as_table(rows: Any, names: list[str]) -> pd.DataFrame | None:
    """Return rows as a table. Only an array, which has no names, is taken in training's order."""
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, pd.Series):  # one row of a table, or the cells of a model's only column
        rows = rows.to_dict() if len(names) > 1 else rows.to_numpy()
    if isinstance(rows, Mapping):
        is_one_row = not any(map(pd.api.types.is_list_like, rows.values()))
        try:
            return pd.DataFrame([rows] if is_one_row else dict(rows))
        except ValueError as error:
            raise ChalklabError(f"These columns do not make a table: {error}.") from None
    if not isinstance(rows, list | tuple | np.ndarray):
        return None
    table = pd.DataFrame(rows)
    if table.columns.dtype.kind != "i" or table.empty:  # records
        return table
    sources = list(dict.fromkeys(map(source_column, names)))
    for layout in (names, sources):
        if table.shape[1] == len(layout):
            return table.set_axis(layout, axis="columns")
    raise ChalklabError(
        f"Rows without names must have the model's {counted(len(sources), 'column')} in order "
        f"({first_few(sources, 8)}), and these have {table.shape[1]:,}."
    )
