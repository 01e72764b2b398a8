"""Objects as another release of scikit-learn or Chalklab saved them, rewritten for this one.

`versions` then checks that scikit-learn's answer as they did.
"""

import inspect
from importlib import import_module
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator

# Our classes are found by name wherever they have moved, so only a new name needs a line here.
RENAMED_CLASSES: dict[str, str] = {}
RENAMED_ATTRIBUTES: dict[str, dict[str, str]] = {}  # by today's name of the class, old to new

# Release 1.10 gave trees and forests categorical splits. These say that a model has none.
_NO_CATEGORIES = dict.fromkeys(
    ["is_categorical_", "_categorical_counts", "_categorical_encoder", "_preprocessor"]
)


def migrated(kind: type, arguments: list[Any], state: Any) -> tuple[list[Any], Any]:
    """Return the arguments and the state from which to build an instance of `kind`."""
    if kind.__module__.startswith("chalklab.") and kind.__name__ in RENAMED_ATTRIBUTES:
        renamed = RENAMED_ATTRIBUTES[kind.__name__]
        state = {renamed.get(name, name): value for name, value in state.items()}
    if issubclass(kind, BaseEstimator):
        return arguments, _estimator_state(kind, state or {})
    return _tree_parts(arguments, state) if kind.__name__ == "Tree" else (arguments, state)


def _estimator_state(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Give a setting that the file lacks its default."""
    settings = inspect.signature(kind).parameters.values()
    defaults = {each.name: each.default for each in settings if each.default is not each.empty}
    if "categorical_features" in defaults.keys() - state.keys() and "n_outputs_" in state:
        defaults |= _NO_CATEGORIES
    if kind.__module__.startswith("sklearn."):
        state = state | {"_sklearn_version": sklearn.__version__}  # or it would warn
    return defaults | state


def _tree_parts(arguments: list[Any], state: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Add or remove the fields for categorical splits, in a tree that makes none."""
    saved, layout = state["nodes"], import_module("sklearn.tree._tree").NODE_DTYPE
    if saved.dtype.names == layout.names:
        return arguments, state
    n_features, n_classes, n_outputs, *n_categories = arguments
    if np.any(np.array(n_categories) >= 0):
        raise ValueError("this release has no categorical splits")
    nodes, arguments = np.zeros(saved.shape, layout), [n_features, n_classes, n_outputs]
    for field in set(layout.names) & set(saved.dtype.names):
        nodes[field] = saved[field]
    if "split_kind" in layout.names:
        nodes["split_kind"] = np.where(nodes["left_child"] < 0, -1, 0)  # a leaf, or on a number
        arguments.append(np.full(n_features, -1, np.intp))
    return arguments, state | {"nodes": nodes}
