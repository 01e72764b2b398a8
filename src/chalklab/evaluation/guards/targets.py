"""From the target column: the task, the classes and the metric that decides."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from chalklab.arrays import Floats
from chalklab.data.tables.columns.labels import TRUTH
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.inference import is_heavy_tailed
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.settings import CLASSIFICATION, COST, REGRESSION, ProblemSettings
from chalklab.features.roles import as_numbers, spelling
from chalklab.models.balancing import FEWEST_ROWS, class_sizes

MOST_NUMBERED_CLASSES = 10
IMBALANCE = 3  # the largest class's size over the smallest's
TRIAL_ROWS, TRIAL_COLUMNS = 20_000, 200
YES_OR_NO = TRUTH | {"1": True, "0": False}
_TRUTH_VALUES = {"yes": "true", "on": "true", "no": "false", "off": "false"}  # as YAML reads them


def task_of(target: pd.Series, wanted: str) -> tuple[str, str]:
    """Return the task, and a sentence that says why."""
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
    if kind not in "fiu":
        return CLASSIFICATION, f"The task is classification: {name} holds {distinct:,} labels."
    few = distinct <= min(MOST_NUMBERED_CLASSES, len(target) / 3)
    is_labels = distinct == 2 or (few and _is_whole(target))
    task, other = (CLASSIFICATION, REGRESSION) if is_labels else (REGRESSION, CLASSIFICATION)
    why = f"{name} holds {'only ' * is_labels}{distinct:,} different numbers"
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
    elif target.dtype.kind in "fiu" and _is_whole(target):
        labels = np.array(values.tolist(), dtype=np.int64)
    else:
        labels = np.array([spelling(value) for value in values.tolist()])
    classes, places = np.unique(labels, return_inverse=True)
    return classes, places[codes]


def _is_whole(target: pd.Series) -> bool:
    values = numbers_of(target)
    return bool((values % 1 == 0).all() and np.abs(values).max() < 2**53)


def positive_of(
    classes: NDArray[Any] | None, y: NDArray[Any], settings: ProblemSettings
) -> str | None:
    """Return the class that is sought, if there are two: the one named, or else the rarer.

    Between classes of like size, chance decides which is rarer, so there a 1 or a yes is sought.
    """
    if classes is None or len(classes) != 2:
        holds = "numbers to predict" if classes is None else counted(len(classes), "class")
        problem = f"needs two classes, and {settings.target!r} holds {holds}"
        for key in ("positive", "cost"):
            if getattr(settings, key) is not None:
                raise SettingError(key, problem)
        if settings.metric != "auto" and METRICS[settings.metric].stakes:
            raise SettingError("metric", f"{settings.metric} {problem}")
        return None
    labels = list(map(str, classes))
    if settings.positive is None:
        sizes = np.bincount(y, minlength=2)
        answers = [YES_OR_NO.get(each.casefold()) for each in labels]
        if set(answers) == {True, False} and sizes.max() < IMBALANCE * sizes.min():
            return labels[answers.index(True)]
        return labels[int(sizes[1] <= sizes[0])]
    for form in (str, _loosely):
        if len(named := [each for each in labels if form(each) == form(settings.positive)]) == 1:
            return named[0]
    raise SettingError(
        "positive", f"must be {labels[0]!r} or {labels[1]!r}, not {settings.positive!r}"
    )


def _loosely(label: str) -> str | float:
    word = label.strip().casefold()
    try:
        return float(word)
    except ValueError:
        return _TRUTH_VALUES.get(word, word)


def _are_ratings(classes: NDArray[Any], sizes: NDArray[Any]) -> bool:
    """Return whether the labels are numbers whose counts rise to one peak and fall again."""
    peak = int(sizes.argmax())
    one_peak = (np.diff(sizes[: peak + 1]) >= 0).all() and (np.diff(sizes[peak:]) <= 0).all()
    is_unimodal = one_peak or max(sizes[0], sizes[-1]) <= np.median(sizes)
    return classes.dtype.kind == "i" and len(classes) >= 4 and bool(is_unimodal)


def _residuals(y: Floats, numbers: pd.DataFrame) -> Floats:
    """Return a rough linear fit's errors, since a strong link can hide the noise's tails."""
    step = -(-len(y) // TRIAL_ROWS)
    y, X = y[::step], as_numbers(numbers.iloc[::step, : min(TRIAL_COLUMNS, len(y) // 5)])
    X = np.c_[np.ones(len(y)), np.nan_to_num(StandardScaler().fit_transform(X)) if X.size else X]
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    return residuals * (residuals.std() > 1e-6 * y.std())  # an exact fit leaves only rounding


def metric_for(
    classes: NDArray[Any] | None,
    y: NDArray[Any],
    numbers: pd.DataFrame,
    settings: ProblemSettings,
    notes: list[str],
) -> str:
    """Return the metric for these training targets, and note the classes that are short of rows."""
    if classes is None:
        if settings.metric != "auto":
            return settings.metric
        # Where most rows are 0, as with insurance claims, MAE would reward always answering 0.
        if np.median(y) in (y.min(), y.max()):
            return "rmse"
        if not is_heavy_tailed(y - y.mean()) and not is_heavy_tailed(_residuals(y, numbers)):
            return "rmse"
        notes.append(
            f"{settings.target!r} has a long tail: a few rows would make up much of the RMSE, and "
            "its interval would be unreliable. So MAE decides (--metric rmse overrules this)."
        )
        return "mae"
    sizes = np.bincount(y, minlength=len(classes))
    judged = class_sizes(sizes[sizes > 0])
    if len(rare := np.flatnonzero(sizes < FEWEST_ROWS)):
        named = listed(f"{classes[code].item()!r} ({sizes[code]})" for code in rare)
        notes.append(
            f"Kept {counted(len(rare), 'class')} with fewer than {FEWEST_ROWS} training rows, "
            f"which no model can learn well: {named}."
        )
    if settings.metric != "auto":
        return settings.metric
    if settings.cost:
        return COST
    if judged.max() < IMBALANCE * judged.min():
        return "accuracy"
    if _are_ratings(classes, sizes):
        notes.append(
            "The classes are ratings with rare ends, which would count for too much if all were "
            "weighed equally. So accuracy decides (--task regression would use their order)."
        )
        return "accuracy"
    metric, title = "balanced_accuracy", "balanced accuracy"
    if len(rare) and judged.min() >= FEWEST_ROWS:
        metric = "tempered_recall"
        title = f"tempered recall ({title} with less weight on classes of under {FEWEST_ROWS} rows)"
    notes.append(
        f"The classes are imbalanced ({judged.max():,} rows against {judged.min():,}), so {title} "
        "decides, and predictions weigh all classes equally (--metric overrules this)."
    )
    return metric
