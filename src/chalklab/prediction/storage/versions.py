"""Whether a model still answers as it did, under another version of its library.

A file records its libraries' versions, and each step's answers for a few made-up rows.
"""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from chalklab.prediction.storage.trust import RefusedError, is_ours, name_of, package_of

PROBE_ROWS = 16
_METHODS = ("predict_proba", "decision_function", "predict", "transform", "score_samples")
_TOLERANCE = 1e-4  # of the answers' spread; they are kept in single precision


def installed_versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the version of each package that is imported and states one."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(packages)}
    return {name: version for name, version in found.items() if isinstance(version, str)}


def changed_versions(recorded: dict[str, str]) -> str:
    """Describe the libraries that have changed since, or return an empty string."""
    changes = [
        f"{name.replace('sklearn', 'scikit-learn')} {recorded[name]} (this is {version})"
        for name, version in installed_versions(recorded).items()
        if version != recorded[name]
    ]
    return f"it was saved under {' and '.join(changes)}" if changes else ""


def library_steps(model: Any) -> list[Any]:
    """List a pipeline's steps, or else the model, leaving out those that are all ours."""
    if model is None or isinstance(model, str):
        return []
    if any(name_of(base) == "sklearn.pipeline.Pipeline" for base in type(model).__mro__):
        return [each for _, step in model.steps for each in library_steps(step)]
    if is_ours(name_of(type(model))) and not any(map(_is_library_model, vars(model).values())):
        return []
    return [model]


def probe(model: Any) -> list[list[float] | None]:
    """Return each step's answers, or None for a step that made-up numbers cannot test."""
    answers = [(_answers(step), _answers(step)) for step in library_steps(model)]
    return [first if first == second else None for first, second in answers]


def untested_steps(model: Any, recorded: list[list[float] | None]) -> list[str]:
    """Refuse a model whose answers have changed, and name the steps that could not be compared."""
    untested = []
    for step, before in zip(library_steps(model), recorded, strict=True):
        name = type(step).__name__
        if before is not None and not _agree(before, _answers(step)):
            raise RefusedError(f"its {name} no longer gives the answers that it gave")
        if before is None or (len(set(before)) == 1 and not name.startswith("Dummy")):
            untested.append(name)
    return untested


def _is_library_model(value: Any) -> bool:
    return hasattr(value, "fit") and package_of(type(value).__module__) != "chalklab"


def _agree(before: list[float], now: list[float] | None) -> bool:
    slack = _TOLERANCE * np.ptp(before) + 1e-9
    return now is not None and np.allclose(now, before, rtol=1e-6, atol=slack)


def _answers(step: Any) -> list[float] | None:
    """Return a number for each made-up row: a weighted sum of the step's outputs."""
    method = next((getattr(step, name) for name in _METHODS if hasattr(step, name)), None)
    if method is None or not hasattr(step, "n_features_in_"):
        return None
    random = np.random.RandomState(0)  # its stream never changes
    scales = np.resize([1, 1, 1, 1, 0.1, 10, 100, 1000], (PROBE_ROWS, 1))
    rows = scales * random.standard_normal((PROBE_ROWS, step.n_features_in_))
    for attempt in (rows, np.abs(rows)):  # some models take no negative numbers
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                outputs = method(attempt.copy())
                if not sparse.issparse(outputs):
                    outputs = _as_numbers(np.asarray(outputs), step).reshape(PROBE_ROWS, -1)
                sums = outputs @ np.sqrt(np.arange(1, outputs.shape[1] + 1))
                # Single precision hides the rounding that differs between threads.
                return np.nan_to_num(sums.astype(np.float32)).tolist()
        except Exception:  # a step may refuse these rows in any way
            continue
    return None


def _as_numbers(outputs: Any, step: Any) -> Any:
    is_label = outputs.dtype.kind in "OU" and hasattr(step, "classes_")
    return np.searchsorted(step.classes_, outputs) if is_label else outputs.astype(float)
