"""What `chalklab.compare` returns, and the folder and the MLflow runs that it becomes."""

import html
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from chalklab.data.dataset import Dataset
from chalklab.data.writing import write_csv
from chalklab.evaluation.comparison.results import Comparison, Standing
from chalklab.evaluation.run import save_fitted
from chalklab.evaluation.settings import BASELINE
from chalklab.figures.theme import Theme
from chalklab.files import plain, write_json, write_text
from chalklab.pipeline.challenge_answers import answer_challenge
from chalklab.pipeline.output_folder import check_folder, replacing_folder
from chalklab.pipeline.results import METRICS
from chalklab.prediction.storage import SUFFIX
from chalklab.prediction.table_pipeline import TablePipeline
from chalklab.report.comparison_text import comparison_summary
from chalklab.tracking.record import RunRecord

REPORT, CONFIG, PREDICTIONS = "report.html", "config.yaml", "predictions.csv"
EFFECTS = "effects.csv"


@dataclass(repr=False, eq=False)
class ComparisonResult:
    """A finished comparison. In a notebook it shows its report, and `print` gives its summary."""

    _found: Comparison
    _name: str
    _source: dict[str, Any]
    _dataset: Dataset
    _about: dict[str, Any]
    _theme: Theme

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each model, best first: the deciding score, its interval, and the rest."""
        scores = pd.DataFrame.from_dict(self._scores, orient="index").rename_axis("model")
        return scores[list(dict.fromkeys([self._found.settings.metric, "low", "high", *scores]))]

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each scored row: its `fold`, the `actual` target and each model's answer."""
        return self._found.predictions

    @property
    def effects(self) -> pd.DataFrame:
        """A row for each coefficient of a plain regression: its `effect`, `low` and `high`."""
        found = self._found.details.effects
        return pd.DataFrame() if found is None else found.table

    @cached_property
    def models(self) -> dict[str, TablePipeline]:
        """Each model by name, best first, tuned and fitted on all training rows."""
        return {each.name: self._described(each) for each in self._standings}

    @property
    def best_name(self) -> str:
        return self._found.verdict.best.name

    @property
    def best(self) -> TablePipeline:
        return self.models[self.best_name]

    @property
    def beats_baseline(self) -> bool:
        return self._found.verdict.beats_baseline

    @property
    def notes(self) -> list[str]:
        """Whatever was dropped, reinterpreted or found suspect."""
        return self._found.findings.warnings + self._found.findings.notes

    def save(self, folder: Path | str) -> None:
        """Write the report, scores, predictions and models, as `chalklab compare --out` does."""
        check_folder(Path(folder))
        with replacing_folder(Path(folder)) as scratch:
            self._save_results(scratch)
            if len(self.effects):
                write_csv(self.effects, scratch / EFFECTS)
            write_text(scratch / REPORT, self._page())

    def record(self, folder: Path) -> RunRecord:
        """Describe what is saved in `folder` as a run, with a child for each model."""
        found = self._found
        part = "test" if found.has_test else "validation"
        baseline = next(each for each in self._standings if each.name == BASELINE)
        shared = {f"compare.{key}": value for key, value in asdict(found.settings).items()}
        digest, origin = str(self._source.get("digest", "")), self._dataset.origin
        tags = {"data.name": self._name, "data.digest": digest, "data.origin": origin}

        def run(model: Standing, name: str) -> RunRecord:
            params = {"model": model.name} | {f"model.{k}": v for k, v in _tuned(model).items()}
            metrics = {f"{part}.{key}": value for key, value in model.scores.items()}
            metrics |= {f"baseline.{part}.{key}": value for key, value in baseline.scores.items()}
            metrics |= {f"compare.{key}": value for key, value in _evidence(model).items()}
            path = _model_path(folder, model.name)
            record = RunRecord(self._name, name, shared | params, metrics, dict(tags))
            record.model = path if path.exists() else None
            return record

        parent = run(found.verdict.best, f"compare {found.settings.target}")
        parent.tags["verdict"] = found.verdict.headline
        parent.artifacts = {file: folder / file for file in (REPORT, METRICS, CONFIG)}
        parent.children = [run(each, each.name) for each in self._standings]
        parent.children[0].tags["best"] = "true"
        return parent

    def __repr__(self) -> str:
        return comparison_summary(self._found)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles stay out of the notebook's.
        style = "width: 100%; height: 48rem; border: 0"
        return f'<div><iframe srcdoc="{html.escape(self._page())}" style="{style}"></iframe></div>'

    @property
    def _standings(self) -> list[Standing]:
        return self._found.verdict.standings

    @property
    def _scores(self) -> dict[str, dict[str, float]]:
        return {each.name: each.scores | _evidence(each) for each in self._standings}

    @cached_property
    def _config(self) -> str:
        chosen = {each.name: _tuned(each) for each in self._standings}
        config = {"source": self._source, **asdict(self._found.settings)}
        config |= {"columns": self._found.roles, "models": dict(sorted(chosen.items()))}
        return yaml.safe_dump(plain(config), allow_unicode=True, sort_keys=False)

    def _page(self) -> str:
        from chalklab.report.comparison import comparison_page  # it loads matplotlib

        return comparison_page(self._found, self._name, self._config, self._theme)

    def _metrics(self) -> dict[str, Any]:
        found = self._found
        return {
            "rows": found.rows,
            "scored_rows": found.scored_rows,
            "task": found.settings.task,
            "target_kind": found.task.name,
            "metric": found.settings.metric,
            "split": found.split,
            "best": self.best_name,
            "beats_baseline": self.beats_baseline,
            "p_link": found.verdict.p_link,
            "tied_with_best": [each.name for each in self._standings if each.rivals_best],
            "models": self._scores,
            **_decision(found, found.verdict.best),
            **({"classes": found.by_class} if found.by_class else {}),
            **_answers(found, self.best),
            "failed": found.failures,
            "leaks": found.findings.leaks,
            "left_out": [
                {"column": name, "reason": why} for name, why in found.findings.left_out.items()
            ],
            "notes": self.notes,
        }

    def _described(self, model: Standing) -> TablePipeline:
        about = self._about | {"beats_baseline": model.beats_baseline}
        about |= _decision(self._found, model) | self._found.describe_model(model.name)
        return TablePipeline.of(self._found.models[model.name], about)

    def _save_results(self, folder: Path) -> None:
        """Write all that needs no further fit."""
        for each in self._standings:
            self._save_model(folder, each.name)
        write_text(folder / CONFIG, self._config)
        write_json(folder / METRICS, self._metrics())
        rows = self.predictions.index.to_flat_index().rename("row")
        write_csv(self.predictions.set_axis(rows).reset_index(), folder / PREDICTIONS)
        answer_challenge(folder, self._dataset, self.best, self._source.get("label_key"))

    def _save_model(self, folder: Path, name: str) -> None:
        path = _model_path(folder, name)
        if problem := save_fitted(self.models[name], path, {}):
            note = f"{name} is not among the saved models. {problem}"
            if note not in self.notes:  # from an earlier save
                self._found.findings.notes.append(note)
        elif name == self.best_name:
            _model_path(folder, "best").write_bytes(path.read_bytes())


def _model_path(folder: Path, name: str) -> Path:
    return folder / "models" / f"{name}{SUFFIX}"


def _tuned(model: Standing) -> dict[str, Any]:
    """Return the chosen setting, with a description in place of any object in it."""
    simple = str | int | float | list | None
    return {k: v if isinstance(v, simple) else repr(v) for k, v in model.setting.items()}


def _decision(found: Comparison, model: Standing) -> dict[str, Any]:
    if found.positive is None:
        return {}
    return {"positive": found.positive, "threshold": model.threshold}


def _answers(found: Comparison, best: TablePipeline) -> dict[str, Any]:
    if found.task.classifies:
        return {}
    answers: dict[str, Any] = {"statistic": best.about.get("statistic", "mean")}
    if totals := found.verdict.best.totals:
        answers["totals"] = {"actual": totals.actual, "predicted": totals.predicted}
    return answers


def _evidence(model: Standing) -> dict[str, float]:
    low, high = model.interval
    values = {"low": low, "high": high, "p_baseline": model.p_baseline, "p_best": model.p_best}
    values["p_gain"] = model.p_gain
    return {key: value for key, value in values.items() if value is not None}
