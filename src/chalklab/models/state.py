"""An estimator's state as JSON and numeric arrays, and back again.

None, booleans, integers, finite floats, strings and lists are themselves in JSON. Anything else
is an object with a "kind". docs/model-format.md lists the kinds.
"""

import dataclasses
import math
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chalklab import features, models

SCIKIT_LEARN_MODULE_OF = {
    "Pipeline": "sklearn.pipeline",
    "MaxAbsScaler": "sklearn.preprocessing",
    "MinMaxScaler": "sklearn.preprocessing",
    "Normalizer": "sklearn.preprocessing",
    "RobustScaler": "sklearn.preprocessing",
    "StandardScaler": "sklearn.preprocessing",
    "TfidfTransformer": "sklearn.feature_extraction.text",
    "DummyClassifier": "sklearn.dummy",
    "DummyRegressor": "sklearn.dummy",
}
NUMERIC_KINDS = "biufcmM"
LONG_LIST = 32  # a longer list of strings or NumPy numbers moves out of the manifest
PADDED_TEXT_LIMIT = 2**30  # bytes of fixed-width string arrays, the one thing that grows on loading
DEEPEST = 64


class RefusedError(Exception):
    """Why a model cannot be saved or loaded, as the end of a sentence."""


class Encoder:
    """Describes values in JSON's terms, and sets their arrays aside in `arrays`."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._padded_bytes = 0

    def encode(self, value: Any, place: str, depth: int = 0) -> Any:
        """Describe `value`. `place` is the attribute that a refusal names."""
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"kind": "float", "value": str(value)}
        if depth > DEEPEST:
            raise RefusedError("it contains itself")

        def inner(part: Any, suffix: str = "") -> Any:
            return self.encode(part, place + suffix, depth + 1)

        if kind is list:
            return self._packed(value) or [inner(item) for item in value]
        if kind is tuple:
            return {"kind": "tuple", "items": inner(list(value))}
        if kind is dict:
            keys, values = inner(list(value)), inner(list(value.values()))
            return {"kind": "dict", "keys": keys, "values": values}
        if isinstance(value, np.generic):
            return {"kind": "scalar", "array": inner(np.asarray(value))}
        if kind in (np.ndarray, np.memmap) and value.dtype.kind in NUMERIC_KINDS:
            return self._set_aside(value)
        if kind is np.ndarray and value.dtype.kind in "UO":
            self._padded_bytes = _count_padded(self._padded_bytes, value.dtype, value.size)
            layout = {"dtype": value.dtype.str, "shape": list(value.shape)}
            return {"kind": "item array", **layout, "items": inner(value.ravel().tolist())}
        if sparse.issparse(value):
            return self._sparse(value)
        if _is_storable(kind):
            state = value.__getstate__()
            named = {"kind": "object", "class": _name_of(kind)}
            if not isinstance(state, dict) or any(type(name) is not str for name in state):
                return named | {"state": inner(state)}
            names = sorted(state.keys() - {"_sklearn_version"})
            return named | {"attributes": {name: inner(state[name], f".{name}") for name in names}}
        if callable(value):
            raise RefusedError(f"{place} is a function, and a model file holds no code")
        raise RefusedError(f"{place} holds a {kind.__name__}, which a model file cannot store")

    def _set_aside(self, array: NDArray[Any]) -> dict[str, Any]:
        name = f"arrays/{len(self.arrays)}.npy"
        self.arrays[name] = array
        return {"kind": "array", "member": name}

    def _packed(self, items: list[Any]) -> dict[str, Any] | None:
        """Describe a long list of one kind by arrays. Return None for any other list."""
        if len(items) <= LONG_LIST:
            return None
        kinds = set(map(type, items))
        if kinds <= {str, np.str_}:
            utf8 = np.frombuffer("".join(items).encode(errors="surrogatepass"), np.uint8)
            lengths = np.fromiter(map(len, items), np.int64)
            lengths = lengths.astype(np.min_scalar_type(lengths.max()))
            parts = {"utf8": self._set_aside(utf8), "lengths": self._set_aside(lengths)}
            return {"kind": "strings", **parts}
        if len(kinds) == 1 and isinstance(items[0], np.number | np.bool_):
            return {"kind": "scalars", "array": self._set_aside(np.array(items))}
        return None

    def _sparse(self, matrix: Any) -> dict[str, Any]:
        stored = matrix if matrix.format == "csc" else matrix.tocsr()
        return {
            "kind": "sparse matrix" if sparse.isspmatrix(matrix) else "sparse array",
            "format": stored.format,
            "shape": [int(size) for size in matrix.shape],
            "parts": [self._set_aside(p) for p in (stored.data, stored.indices, stored.indptr)],
        }


class Decoder:
    """Rebuilds values from what `Encoder` wrote."""

    def __init__(
        self, read_array: Callable[[str], NDArray[Any]], trusted: Iterable[type | str]
    ) -> None:
        self._read_array = read_array
        self._trusted = {
            kind if isinstance(kind, str) else _name_of(kind): kind for kind in trusted
        }
        self._padded_bytes = 0

    def decode(self, node: Any) -> Any:
        if type(node) is list:
            return [self.decode(item) for item in node]
        if type(node) is not dict:
            return node
        match node["kind"]:
            case "float":
                return float(node["value"])
            case "tuple":
                return tuple(self._list(node["items"]))
            case "dict":
                return dict(zip(self._list(node["keys"]), self._list(node["values"]), strict=True))
            case "array":
                return self._read_array(node["member"])
            case "scalar":
                return self.decode(node["array"])[()]
            case "scalars":
                return list(self._vector(node["array"]))
            case "strings":
                text = self._vector(node["utf8"]).tobytes().decode(errors="surrogatepass")
                ends = accumulate(self._vector(node["lengths"]).tolist(), initial=0)
                return _cut(text, list(ends))
            case "item array":
                return self._item_array(node)
            case "sparse array" | "sparse matrix":
                return self._sparse(node)
            case "object":
                return self._object(node)
        raise ValueError("unknown kind")

    def _list(self, node: Any) -> list[Any]:
        if type(items := self.decode(node)) is not list:
            raise ValueError("not a list")
        return items

    def _vector(self, node: Any) -> NDArray[Any]:
        array = self._read_array(node["member"])
        if array.ndim != 1 or array.dtype.kind not in NUMERIC_KINDS:
            raise ValueError("not a vector of numbers")
        return array

    def _item_array(self, node: dict[str, Any]) -> NDArray[Any]:
        items, dtype = self._list(node["items"]), np.dtype(node["dtype"])
        if dtype.kind not in "UO":
            raise ValueError("neither strings nor objects")
        self._padded_bytes = _count_padded(self._padded_bytes, dtype, len(items))
        return np.fromiter(items, dtype, len(items)).reshape(node["shape"])

    def _sparse(self, node: dict[str, Any]) -> Any:
        by_rows, by_columns = sparse.csr_array, sparse.csc_array
        if node["kind"] == "sparse matrix":
            by_rows, by_columns = sparse.csr_matrix, sparse.csc_matrix
        build = by_columns if node["format"] == "csc" else by_rows
        matrix = build(tuple(map(self._vector, node["parts"])), shape=tuple(node["shape"]))
        matrix.check_format(full_check=True)  # SciPy's compiled loops trust the indices
        return matrix

    def _object(self, node: dict[str, Any]) -> Any:
        kind = self._trusted.get(node["class"]) or _known_class(node["class"])
        if isinstance(kind, str):
            kind = _imported(kind)
        instance: Any = object.__new__(kind)
        if "attributes" in node:
            state = {name: self.decode(value) for name, value in node["attributes"].items()}
        else:
            state = self.decode(node["state"])
        if kind.__module__.startswith("sklearn."):
            state["_sklearn_version"] = import_module("sklearn").__version__  # or it would warn
        if hasattr(instance, "__setstate__"):
            instance.__setstate__(state)
            return instance
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        for name, value in ((attributes or {}) | (slots or {})).items():
            object.__setattr__(instance, name, value)  # a frozen dataclass refuses setattr
        return instance


def foreign_classes(node: Any) -> Iterator[str]:
    if type(node) is dict and node.get("kind") == "object":
        home, _, short = node["class"].rpartition(".")
        is_listed = home == "sklearn" and short in SCIKIT_LEARN_MODULE_OF
        if not is_listed and not home.startswith(("chalklab.models.", "chalklab.features.")):
            yield node["class"]
    for part in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from foreign_classes(part)


def _imported(name: str) -> Any:
    if name.startswith("sklearn."):
        return dict(import_module("sklearn.utils").all_estimators())[name.rpartition(".")[2]]
    return pkgutil.resolve_name(name)


def _cut(text: str, ends: Sequence[int]) -> list[str]:
    spans = list(pairwise(ends))
    if ends[-1] != len(text) or any(start > end for start, end in spans):
        raise ValueError("the lengths do not add up to the text")
    return [text[start:end] for start, end in spans]


def _count_padded(so_far: int, dtype: np.dtype[Any], size: int) -> int:
    total = so_far + (dtype.itemsize * size if dtype.kind == "U" else 0)
    if total > PADDED_TEXT_LIMIT:
        raise RefusedError("its fixed-width string arrays take more than 1 GiB")
    return total


def _is_storable(kind: type) -> bool:
    return hasattr(kind, "fit") or dataclasses.is_dataclass(kind)


def _name_of(kind: type) -> str:
    if kind.__module__.startswith("sklearn."):  # its private modules move between releases
        return f"sklearn.{kind.__name__}"
    return f"{kind.__module__}.{kind.__qualname__}"


def _known_class(name: str) -> type:
    """Find a class that needs no trust. No module is imported just because the file names it."""
    home, _, short = name.rpartition(".")
    if home == "sklearn" and short in SCIKIT_LEARN_MODULE_OF:
        return getattr(import_module(SCIKIT_LEARN_MODULE_OF[short]), short)
    if not home.startswith(("chalklab.models.", "chalklab.features.")):
        raise RefusedError(
            f"it needs the class {name!r}, which is not Chalklab's. "
            "If you trust that class, pass it to load_model(path, trusted=[...])"
        )
    ours = [
        module.name
        for package in (models, features)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    for module in sorted(ours, key=lambda module: module != home):  # the class may have moved
        kind = vars(import_module(module)).get(short)
        if isinstance(kind, type) and kind.__module__ == module and _is_storable(kind):
            return kind
    raise RefusedError(f"this Chalklab has no model class {short!r}. It may need upgrading")
