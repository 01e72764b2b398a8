"""From the target column: the task, the classes and the metric that decides."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.data.tables.columns.labels import TRUTH
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.guards import names
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.guards.quantities import are_round_amounts, are_small_counts, regression_of
from chalklab.evaluation.guards.weights import weights_of
from chalklab.evaluation.limits import MAX_CLASSES
from chalklab.evaluation.metrics import COST, METRICS
from chalklab.evaluation.settings import ProblemSettings
from chalklab.evaluation.tasks import (
    CLASSIFICATION,
    REGRESSION,
    Classification,
    Costs,
    Task,
)
from chalklab.features.roles import as_numbers, is_whole
from chalklab.models.balancing import MIN_ROWS, class_sizes
from chalklab.spelling import spelling

MAX_NUMBERED_CLASSES = 10
IMBALANCE = 3  # the largest class's size over the smallest's
YES_OR_NO = TRUTH | {"1": True, "0": False}
_TRUTH_VALUES = {"yes": "true", "on": "true", "no": "false", "off": "false"}  # as YAML reads them


def choose_kind(draft: Draft) -> None:
    """Settle whether the training targets are classes or numbers. The first note says why."""
    settings, target = draft.settings, draft.train[draft.target]
    if settings.exposure and target.dtype.kind not in "fiub":
        raise SettingError(
            "exposure", f"is for counts or amounts, and {target.name!r} holds labels"
        )
    kind, why = _kind_of(target, settings)
    draft.findings.notes.insert(0, why)
    draft.settle(task=kind)
    draft.settings.check_settings()


def task_of(draft: Draft, target: pd.Series) -> tuple[Task, NDArray[Any]]:
    """Return the task, and `target` in its terms. Its first rows train, and they alone decide."""
    classes, y = encode(target, draft.settings.task)
    known = slice(len(draft.train))
    task: Task
    if classes is None:
        _refuse_two_class_options(draft.settings, "numbers to predict")
        task = regression_of(draft, y[known])
    else:
        is_new = np.bincount(y[known], minlength=len(classes)) == 0
        order = np.argsort(is_new, kind="stable")
        y = np.argsort(order)[y]
        task = replace(_classification(draft, classes[~is_new], y[known]), classes=classes[order])
    draft.settle(metric=task.metric)
    return task, y


def _classification(draft: Draft, classes: NDArray[Any], y: NDArray[Any]) -> Classification:
    settings, costs, weights = draft.settings, None, weights_of(draft.train, draft.settings)
    if len(classes) == 2:
        positive = _positive_of(list(map(str, classes)), np.bincount(y, weights), settings.positive)
        costs = Costs(positive, *settings.costs or ())
        draft.settle(positive=str(classes[positive]))
    else:
        _refuse_two_class_options(settings, counted(len(classes), "class"))
    metric = _metric_for(draft, classes, y, weights)
    return Classification(metric, classes=classes, costs=costs)


def _kind_of(target: pd.Series, settings: ProblemSettings) -> tuple[str, str]:
    wanted = settings.task
    name, distinct, kind = repr(target.name), target.nunique(), target.dtype.kind
    if distinct < 2:
        raise ChalklabError(
            f"Every row with a {name} has the same one, {spelling(target.tolist()[0])!r}, so there "
            "is nothing to predict: it takes two classes, or numbers that vary."
        )
    if kind == "M":
        raise ChalklabError(f"The target {name} holds dates. Predict a number of days instead.")
    if wanted == REGRESSION and kind not in "fiub":
        raise ChalklabError(f"Regression needs numbers, and the target {name} holds labels.")
    if wanted != "auto":
        return wanted, f"The task is {wanted}, as asked."
    if settings.exposure:
        return REGRESSION, f"The task is regression, since {name} has an exposure."
    if kind not in "fiu":
        return CLASSIFICATION, f"The task is classification: {name} holds {distinct:,} labels."
    is_code = str(target.name).casefold() in names.CODES
    few = distinct <= min(MAX_CLASSES if is_code else MAX_NUMBERED_CLASSES, len(target) / 3)
    is_labels = distinct == 2 or (few and is_whole(target))
    implied = METRICS[settings.metric].task.kind if settings.metric in METRICS else None
    if is_labels and implied == REGRESSION:
        return REGRESSION, f"The task is regression, since the metric is {settings.metric}."
    quantities = {"count something": are_small_counts, "hold amounts": are_round_amounts}
    is_open = is_labels and not implied and is_whole(target)
    for does, holds in quantities.items():
        if is_open and holds(numbers_of(target), str(target.name)):
            why = f"{name} seems to {does} (--task classification overrules this)"
            return REGRESSION, f"The task is regression: {why}."
    task, other = (CLASSIFICATION, REGRESSION) if is_labels else (REGRESSION, CLASSIFICATION)
    why = f"{name} holds {'only ' if is_labels else ''}{distinct:,} different numbers"
    return task, f"The task is {task}: {why} (--task {other} overrules this)."


def numbers_of(target: pd.Series) -> Floats:
    return as_numbers(target.to_frame())[:, 0]


def encode(target: pd.Series, task: str) -> tuple[NDArray[Any] | None, NDArray[Any]]:
    """Return the sorted labels and each row's place among them, or else None and the numbers."""
    if task == REGRESSION:
        return None, numbers_of(target)
    codes, values = pd.factorize(target)
    if target.dtype.kind == "b":
        labels = np.array(values.tolist(), dtype=bool)
    elif is_whole(target) and np.abs(values).max() < 2**53:
        labels = np.array(values.tolist(), dtype=np.int64)
    else:
        labels = np.array([spelling(value) for value in values.tolist()])
    classes, places = np.unique(labels, return_inverse=True)
    return classes, places[codes]


def _refuse_two_class_options(settings: ProblemSettings, holds: str) -> None:
    problem = f"needs two classes, and {settings.target!r} holds {holds}"
    if given := [key for key in ("positive", "cost") if getattr(settings, key) is not None]:
        raise SettingError(given[0], problem)
    if settings.metric != "auto" and METRICS[settings.metric].needs == "costs":
        raise SettingError("metric", f"{settings.metric} {problem}")


def _positive_of(labels: list[str], sizes: NDArray[Any], asked: str | None) -> int:
    """Return the code of the class that is sought: the one named, or else the rarer.

    Between classes of like size, chance decides which is rarer, so there a 1 or a yes is sought.
    """
    if asked is None:
        answers = [YES_OR_NO.get(each.casefold()) for each in labels]
        if set(answers) == {True, False} and sizes.max() < IMBALANCE * sizes.min():
            return answers.index(True)
        return int(sizes[1] <= sizes[0])
    for form in (str, _loosely):
        if len(named := [at for at, each in enumerate(labels) if form(each) == form(asked)]) == 1:
            return named[0]
    raise SettingError("positive", f"must be {labels[0]!r} or {labels[1]!r}, not {asked!r}")


def _loosely(label: str) -> str | float:
    word = label.strip().casefold()
    try:
        return float(word)
    except ValueError:
        return _TRUTH_VALUES.get(word, word)


def _are_ratings(target: pd.Series) -> bool:
    """Return whether the labels are numbers whose counts rise to one peak and fall again."""
    if not is_whole(target):
        return False
    sizes = target.value_counts().sort_index().to_numpy()
    peak = int(sizes.argmax())
    one_peak = (np.diff(sizes[: peak + 1]) >= 0).all() and (np.diff(sizes[peak:]) <= 0).all()
    is_unimodal = one_peak or max(sizes[0], sizes[-1]) <= np.median(sizes)
    return len(sizes) >= 4 and bool(is_unimodal)


def _metric_for(
    draft: Draft, classes: NDArray[Any], y: NDArray[Any], weights: Floats | None
) -> str:
    """Return the metric for these training targets, and note the classes that are short of rows."""
    settings, notes, sizes = draft.settings, draft.findings.notes, np.bincount(y)
    judged = class_sizes(sizes)
    if weights is not None:  # as in the population
        judged = judged * np.bincount(y, weights) / sizes / weights.mean()
    if len(rare := np.flatnonzero(sizes < MIN_ROWS)):
        named = listed(f"{classes[code].item()!r} ({sizes[code]})" for code in rare)
        notes.append(
            f"Kept {counted(len(rare), 'class')} with fewer than {MIN_ROWS} training rows, "
            f"which no model can learn well: {named}."
        )
    if settings.metric != "auto":
        return settings.metric
    if settings.cost:
        return COST
    if judged.max() < IMBALANCE * judged.min():
        return "accuracy"
    if _are_ratings(draft.train[draft.target]):
        notes.append(
            "The classes are ratings whose rare extremes would count for too much if all were "
            "weighed equally. So accuracy decides (--task regression would use their order)."
        )
        return "accuracy"
    metric, title = "balanced_accuracy", "balanced accuracy"
    if len(rare) and class_sizes(sizes).min() >= MIN_ROWS:
        metric = "tempered_recall"
        title = f"tempered recall ({title} with less weight on classes of under {MIN_ROWS} rows)"
    rows = "rows" if weights is None else "weighted rows"
    notes.append(
        f"The classes are imbalanced ({judged.max():,.0f} {rows} against {judged.min():,.0f}), so "
        f"{title} decides, and predictions weigh all classes equally (--metric overrules this)."
    )
    return metric
