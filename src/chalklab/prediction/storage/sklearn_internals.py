"""All that model files know of scikit-learn's private classes and attributes.

It holds for the versions that pyproject.toml allows, and a test fails if a name here is gone.
Most of it is checks, which raise ValueError: scikit-learn's compiled loops follow indices with no
test of their bounds, and a few settings name a method to call or a file to open.
"""

import inspect
import math
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

# The modules whose estimators load, and the other classes that those hold.
MODULES = re.compile(
    r"sklearn(?!.*\.(tests|conftest|datasets|externals|experimental|callback|_build_utils|__\w+)\b)"
    r"(\.(?!utils\b)[\w.]+|\.utils\._(bunch|metadata_requests))?"
)
HELPERS = re.compile(
    r"""sklearn\.(
        (_loss\.\w+ | gaussian_process\.kernels | linear_model\._sgd_fast | model_selection\._split
        | metrics\._(dist_metrics|scorer) | neighbors\._(kd|ball)_tree | utils\.\w+
        | neural_network\._stochastic_optimizers)\.\w+
        | [\w.]+\.(Tree | TreePredictor | _CalibratedClassifier | _BisectingTree | _ImputerTriplet
        | make_column_selector)
    )""",
    re.VERBOSE,
)
# Attributes that belong to one process or one call of `fit`.
TRANSIENT = {"_sklearn_version", "_stop_words_id", "_kmeans_single"}
# Release 1.10 gave trees and forests categorical splits. These say that a model has none.
_NO_CATEGORIES = dict.fromkeys(
    ["is_categorical_", "_categorical_counts", "_categorical_encoder", "_preprocessor"]
)
_RESPONSES = {"auto", "predict", "predict_proba", "predict_log_proba", "decision_function"}
_LEAF = -1


def state_to_save(kind: type, state: Any) -> Any:
    """Blank the timings, counters and links that make equal models differ, or endless."""
    for clean in _matching(kind, CLEANERS):
        state = clean(state)
    return state


def parts_to_build(kind: type, arguments: list[Any], state: Any) -> tuple[list[Any], Any]:
    """Rewrite an object's saved parts for this release, and check those of a compiled class."""
    if issubclass(kind, BaseEstimator):
        state = _estimator_state(kind, state or {})
    if kind.__name__ == "Tree":
        arguments, state = _converted_tree(kind, arguments, state)
    for check in _matching(kind, PART_CHECKS):
        check(kind, arguments, state)
    return arguments, state


def check_object(instance: Any) -> None:
    """Check a built object, whose parts have passed already."""
    for name, value in getattr(instance, "__dict__", {}).items():
        replaced = inspect.getattr_static(type(instance), name, None)
        is_method = inspect.ismethoddescriptor(replaced) or inspect.isfunction(replaced)
        is_method &= not isinstance(replaced, cached_property)
        _require(not is_method, f"{name} replaces a method")
        if name.strip("_") in ("response_method", "stack_method") and value is not None:
            methods = {value} if isinstance(value, str) else set(value)
            _require(methods <= _RESPONSES | {"drop"}, f"{name} names no way to predict")
    for fitted, check in _matching(type(instance), OBJECT_CHECKS):
        if hasattr(instance, fitted):
            check(instance)


def _matching(kind: type, table: Mapping[str, Any]) -> Iterator[Any]:
    """Yield the entries for a class's bases. Compiled ones come in 32 and 64 bits."""
    for base in kind.__mro__:
        name = base.__name__.removesuffix("64").removesuffix("32")
        if name in table and base.__module__.startswith("sklearn."):
            yield table[name]


def _without_timings(state: dict[str, Any]) -> dict[str, Any]:
    if results := state.get("cv_results_"):
        times = [f"{of}_{stage}_time" for of in ("mean", "std") for stage in ("fit", "score")]
        blanks = {name: np.full_like(results[name], np.nan) for name in times}
        state = state | {"cv_results_": results | blanks}
    return state | {"refit_time_": math.nan} if "refit_time_" in state else state


def _without_memory(state: Any) -> Any:
    """Forget a `memory`: it names a folder of pickles, which `fit` would load."""
    return state | {"memory": None} if type(state) is dict and "memory" in state else state


def _with_owner_named(state: dict[str, Any]) -> dict[str, Any]:
    """What `set_fit_request` stores refers back to its estimator, only to name it in messages."""
    owner = state["owner"]
    return state | {"owner": owner if isinstance(owner, str) else type(owner).__name__}


def _estimator_state(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Give a setting that the file lacks its default."""
    settings = inspect.signature(kind).parameters.values()
    defaults = {each.name: each.default for each in settings if each.default is not each.empty}
    if "categorical_features" in defaults.keys() - state.keys() and "n_outputs_" in state:
        defaults |= _NO_CATEGORIES
    if kind.__module__.startswith("sklearn."):
        state = state | {"_sklearn_version": sklearn.__version__}  # or it would warn
    return _without_memory(defaults | state)


def _converted_tree(kind: type, arguments: list[Any], state: Any) -> tuple[list[Any], Any]:
    """Add or remove the fields for categorical splits, in a tree that makes none."""
    saved, layout = state["nodes"], sys.modules[kind.__module__].NODE_DTYPE
    if saved.dtype.names == layout.names:
        return arguments, state
    n_features, n_classes, n_outputs, *n_categories = arguments
    _require(not np.any(np.array(n_categories) >= 0), "this release has no categorical splits")
    nodes, arguments = np.zeros(saved.shape, layout), [n_features, n_classes, n_outputs]
    for field in set(layout.names) & set(saved.dtype.names):
        nodes[field] = saved[field]
    if "split_kind" in layout.names:
        nodes["split_kind"] = np.where(nodes["left_child"] < 0, -1, 0)  # a leaf, or on a number
        arguments.append(np.full(n_features, -1, np.intp))
    return arguments, state | {"nodes": nodes}


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _within(indices: Any, size: int) -> bool:
    return bool(indices.dtype.kind in "iu" and np.all((indices >= 0) & (indices < size)))


def _is(value: Any, name: str) -> bool:
    return type(value).__name__ == name and type(value).__module__.startswith("sklearn.")


def _check_branches(splits: Any, left: Any, right: Any, size: int) -> None:
    """Every node but the root has one parent, which comes before it. So every walk ends."""
    children = np.sort(np.concatenate([left, right]))
    is_tree = size > 0 and np.array_equal(children, np.arange(1, size))
    _require(is_tree and np.all((left > splits) & (right > splits)), "the nodes form no tree")


def _tree_parts(kind: type, arguments: Sequence[Any], state: Any) -> None:
    n_features, n_classes, n_outputs, *by_feature = arguments
    _require(all(each.shape == (n_features,) for each in by_feature), "the features do not add up")
    _require(n_classes.shape == (n_outputs,) and n_classes.min() > 0, "the outputs do not add up")
    nodes = state["nodes"]
    _require(nodes.shape == (state["node_count"],), "the nodes are miscounted")
    splits = np.flatnonzero(nodes["left_child"] != _LEAF)
    _check_branches(splits, nodes["left_child"][splits], nodes["right_child"][splits], len(nodes))
    _require(_within(nodes["feature"][splits], n_features), "a node splits on no feature")


def _tree(tree: Any) -> None:
    depth = tree.compute_node_depths().max() - 1
    _require(depth <= tree.max_depth <= tree.node_count, "the tree's depth is wrong")


def _tree_estimator(model: Any) -> None:
    is_tree = _is(model.tree_, "Tree")
    _require(is_tree and model.tree_.n_features == model.n_features_in_, "the tree does not fit")


def _gradient_boosting(model: Any) -> None:
    width = model.n_features_in_
    for stage in model.estimators_.flat:
        is_tree = _is(stage, "DecisionTreeRegressor")
        _require(is_tree and stage.tree_.n_features == width, "a stage does not fit")
    start = model._raw_predict_init(np.ones((2, width), np.float32))
    _require(start.shape == (2, model.estimators_.shape[1]), "the stages outnumber the outputs")


def _histogram_boosting(model: Any) -> None:
    width, mapper = model.n_features_in_, model._bin_mapper
    _require(_is(mapper, "_BinMapper") and not hasattr(model, "_in_fit"), "it is half fitted")
    _require(mapper.is_categorical_.shape == (width,), "the bins do not fit")
    if model._preprocessor is not None:
        _require(_keeps_width(model._preprocessor, width), "the preprocessor is not its own")
    for predictor in (each for iteration in model._predictors for each in iteration):
        _require(_is(predictor, "TreePredictor"), "a predictor is no tree")
        splits = np.flatnonzero(predictor.nodes["is_leaf"] == 0)
        nodes, bitsets = predictor.nodes[splits], predictor.raw_left_cat_bitsets
        _check_branches(splits, nodes["left"], nodes["right"], len(predictor.nodes))
        _require(_within(nodes["feature_idx"], width), "a node splits on no feature")
        nodes = nodes[nodes["is_categorical"] != 0]
        has_bitsets = bitsets.shape[1] == 8 and _within(nodes["bitset_idx"], len(bitsets))
        is_categorical = mapper.is_categorical_[nodes["feature_idx"]].all()
        _require(has_bitsets and is_categorical, "a node splits on no categories")


def _keeps_width(preprocessor: Any, width: int) -> bool:
    (_, encoder, categorical), (_, checker, numerical), *rest = preprocessor.transformers_
    return (
        _is(preprocessor, "ColumnTransformer")
        and all(step == "drop" for _, step, _ in rest)
        and _is(encoder, "OrdinalEncoder")
        and _is(checker, "FunctionTransformer")
        and type(checker.func) is partial
        and (checker.func.func, checker.func.args) == (check_array, ())
        and (categorical.dtype, numerical.dtype, categorical.shape) == (bool, bool, (width,))
        and np.array_equal(categorical, ~numerical)
    )


def _search_tree_parts(kind: type, arguments: Sequence[Any], state: Any) -> None:
    """A k-d or ball tree. Node i has the children 2i + 1 and 2i + 2, which share out its rows."""
    data, order, nodes, bounds, _, levels, size, *_, metric, weights = state
    rows, width = data.shape
    _require(np.array_equal(np.sort(order), np.arange(rows)), "the rows are not each listed once")
    corners = 2 if kind.__name__.startswith("KD") else 1
    is_full = 0 < levels < 64 and nodes.shape == (size,) == (2**levels - 1,)
    _require(is_full and bounds.shape == (corners, size, width), "the nodes are miscounted")
    start, end, splits = nodes["idx_start"], nodes["idx_end"], np.flatnonzero(nodes["is_leaf"] == 0)
    _require(_within(splits, size // 2), "a node lacks its children")
    left, right = 2 * splits + 1, 2 * splits + 2
    edges = (start[left], end[left], end[right]), (start[splits], start[right], end[splits])
    in_range = _within(start, rows + 1) and _within(end, rows + 1) and np.all(start <= end)
    _require(in_range and np.array_equal(*edges), "a node's rows are out of range")
    _require(weights is None or weights.shape == (rows,), "the weights do not fit")
    metric._validate_data(data)


def _metric_parts(kind: type, arguments: Sequence[Any], state: Any) -> None:
    _, vector, matrix = state[:3]
    _require(vector.ndim == 1 and matrix.shape == (len(matrix),) * 2, "the metric is misshapen")


def _neighbours(model: Any) -> None:
    rows = model.n_samples_fit_
    _require(model._fit_X.shape == (rows, model.n_features_in_), "the rows are miscounted")
    if hasattr(model, "classes_"):
        labels = model._y.reshape(len(model._y), -1).T
        classes = model.classes_ if model.outputs_2d_ else [model.classes_]
        in_range = all(_within(y, len(c)) for y, c in zip(labels, classes, strict=True))
        _require(in_range and len(model._y) == rows, "a row has no class")


def _support_vector_machine(model: Any) -> None:
    counts, size, coefficients = model._n_support, len(model.support_), model._dual_coef_
    pairs = len(counts) * (len(counts) - 1) // 2
    adds_up = _within(counts, size + 1) and counts.sum() == size
    _require(adds_up if model._impl.endswith("svc") else pairs == 1, "the vectors are miscounted")
    if sparse.issparse(coefficients):
        _require(coefficients.data.size == (len(counts) - 1) * size, "coefficients are missing")
    is_whole = coefficients.shape == (len(counts) - 1, size) or size == 0
    _require(pairs and is_whole and model._intercept_.shape == (pairs,), "coefficients are missing")
    calibrated = getattr(model, "_effective_probability", model.probability is True)
    sizes = {(pairs,)} if calibrated else {(pairs,), (0,)}
    _require(model._probA.shape == model._probB.shape in sizes, "the calibration does not fit")
    vectors = model.support_vectors_
    if model.kernel == "precomputed" or callable(model.kernel):
        _require(_within(model.support_, model.shape_fit_[0]), "a vector is out of range")
    else:
        is_whole = vectors.shape == (size, model.n_features_in_)
        _require(is_whole and getattr(vectors, "format", "csr") == "csr", "vectors are missing")


def _k_means(model: Any) -> None:
    centres = model.cluster_centers_
    _require(len(centres) and centres.shape[1] == model.n_features_in_, "the centres do not fit")


def _vectorizer(model: Any) -> None:
    _require(model.input == "content", "it would open the files that its input names")


# Each table is by the name of a base class.
CLEANERS: dict[str, Callable[[Any], Any]] = {
    "BaseEstimator": _without_memory,
    "BaseSearchCV": _without_timings,
    "BinaryTree": lambda state: (*state[:7], 0, 0, 0, 0, *state[11:]),  # counters of queries
    "Bunch": lambda _: None,  # it discards its state on loading
    "MetadataRequest": _with_owner_named,
    "MethodMetadataRequest": _with_owner_named,
}
PART_CHECKS = {
    "Tree": _tree_parts,
    "BinaryTree": _search_tree_parts,
    "DistanceMetric": _metric_parts,
}
# The attribute that shows an object to be fitted, and the check.
OBJECT_CHECKS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "Tree": ("node_count", _tree),
    "BaseDecisionTree": ("tree_", _tree_estimator),
    "BaseGradientBoosting": ("estimators_", _gradient_boosting),
    "BaseHistGradientBoosting": ("_predictors", _histogram_boosting),
    "NeighborsBase": ("_fit_X", _neighbours),
    "BaseLibSVM": ("support_", _support_vector_machine),
    "_BaseKMeans": ("cluster_centers_", _k_means),
    "_VectorizerMixin": ("input", _vectorizer),
}
