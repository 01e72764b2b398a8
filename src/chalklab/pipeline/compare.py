"""`chalklab.compare`, which the command and the pipeline's stage call too."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from tqdm import tqdm

from chalklab.data.corpora import is_corpus
from chalklab.data.dataset import Dataset, kinds
from chalklab.data.loading import read_for_task
from chalklab.data.sources import Source
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.evaluation.comparison.protocol import run_comparison, steps_of
from chalklab.evaluation.description import describe
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import WEIGHT_KEYS, ComparisonSettings
from chalklab.figures.theme import Theme
from chalklab.files import digest_path
from chalklab.pipeline.challenge_answers import wants_probabilities
from chalklab.pipeline.comparison_result import ComparisonResult
from chalklab.pipeline.composition import read_theme
from chalklab.pipeline.model_files import model_configs, split_models
from chalklab.pipeline.project import Project
from chalklab.spelling import canonical_name, source_column

Data: TypeAlias = pd.DataFrame | Dataset | Path | str


def compare(
    data: Data, target: str | None = None, *, test: Data | None = None, **options: Any
) -> ComparisonResult:
    """Put a table or corpus through every suitable model. Nothing is written.

    `data` and `test` are DataFrames or paths. The options are those of `chalklab compare`, such
    as `group="patient"`, `drop=["notes"]` or `models=["logistic", "sklearn.svm.SVC"]`. `models`
    also takes estimator objects, which are copied, or a dictionary of them by name.
    """
    names, estimators = split_models(options.pop("models", None))
    settings, source = split_options({"target": target, "models": names, **options})
    project = Project.around(Path.cwd())
    own_code = (project or Project(Path.cwd())).code_folders if project or settings.models else []
    with _importing_from(own_code):
        configs = model_configs(project, settings.models, settings.seed, estimators)
    theme = read_theme(project) if project else Theme()

    dataset = _read(data, source, settings.target, settings.task)
    held_out = None if test is None else _read_test(test, source, settings.target, dataset)
    name, digest = _identity(data)
    about = {"path": name, "digest": digest} | source.given()
    if test is not None:
        about["test"], about["test_digest"] = _identity(test)
    with _importing_from(own_code):
        return compare_dataset(dataset, settings, configs, name, about, theme, held_out)


@contextmanager
def _importing_from(folders: list[Path]) -> Iterator[None]:
    """Let a model's name reach the user's own modules, and then leave the path as it was."""
    added = [str(folder) for folder in folders if str(folder) not in sys.path]
    sys.path += added
    try:
        yield
    finally:
        sys.path[:] = [each for each in sys.path if each not in added]


def compare_dataset(
    dataset: Dataset,
    settings: ComparisonSettings,
    configs: Mapping[str, Any],
    name: str,
    source: dict[str, Any],
    theme: Theme,
    test: Dataset | None = None,
) -> ComparisonResult:
    """`source` says where the data came from and how it was read, for the resolved config."""
    if settings.metric == "auto" and wants_probabilities(dataset):
        settings = replace(settings, task="classification", metric="log_loss")
    problem = make_problem(dataset, settings, test)
    with tqdm(
        total=steps_of(problem), desc="Comparing", unit="step", leave=False, disable=None
    ) as progress:
        found = run_comparison(problem, configs, progress.update)
    return ComparisonResult(found, name, source, dataset, describe(problem, dataset), theme)


def split_options(options: Mapping[str, Any]) -> tuple[ComparisonSettings, Source]:
    """Return the checked settings, and how to read the data."""
    comparing = [each.name for each in fields(ComparisonSettings)]
    reading = [each.name for each in fields(Source) if each.name not in ("builtin", "path")]
    given = {"kinds" if key in ("as", "as_") else key: value for key, value in options.items()}
    if unknown := next((key for key in given if key not in comparing + reading), None):
        raise SettingError(unknown, f"is not an option. {suggestion(unknown, comparing + reading)}")
    given = {key: value for key, value in given.items() if value is not None}
    for key in given.keys() & {"drop", "keep", "models", "missing"}:
        values = given[key] if pd.api.types.is_list_like(given[key]) else [given[key]]
        given[key] = list(map(str, values))
    for key in given.keys() & {"target", "group", "time", "positive", *WEIGHT_KEYS}:
        given[key] = str(given[key])  # a DataFrame's columns may be numbered
    if "cost" in given:
        cost = given["cost"]
        given["cost"] = ":".join(map(str, cost if pd.api.types.is_list_like(cost) else [cost]))
    settings = ComparisonSettings(**{key: given[key] for key in comparing if key in given})
    settings.check_settings()
    given.setdefault("as_text", settings.drop or None)  # a dropped column may hold anything
    return settings, Source(**{key: given[key] for key in reading if key in given})


def _read(data: Data, source: Source, target: str | None, task: str = "auto") -> Dataset:
    if not isinstance(data, pd.DataFrame | Dataset | Path | str):
        raise ChalklabError(f"The data must be a DataFrame or a path, not {type(data).__name__}.")
    return data if isinstance(data, Dataset) else read_for_task(data, source, target, task)


def _read_test(data: Data, source: Source, target: str | None, training: Dataset) -> Dataset:
    """Read a table's columns as the kinds they have in training, whatever they look like alone."""
    is_file = isinstance(data, str | Path) and Path(data).exists() and not is_corpus(data)
    if training.kind == "corpus" or not (is_file or isinstance(data, pd.DataFrame)):
        return _read(data, source, target)
    read = partial(read_table, data, source.read_options, target=target, dialect=training.dialect)
    shared = set(map(canonical_name, read(like={}).table)) - {canonical_name(target or "")}
    like = kinds(training.table)
    return read(like={n: like[n] for n in like if canonical_name(source_column(n)) in shared})


def _identity(data: Data) -> tuple[str, str]:
    """Return the data's name, and a hash of its content."""
    if isinstance(data, str | Path):
        return Path(data).resolve().name, digest_path(Path(data))
    table = data.table if isinstance(data, Dataset) else data
    mixed = {name: "str" for name, dtype in table.dtypes.items() if dtype.kind == "O"}
    hashes = pd.util.hash_pandas_object(table.astype(mixed) if mixed else table, index=False)
    return "a DataFrame", hashlib.sha256(hashes.to_numpy()).hexdigest()[:32]
