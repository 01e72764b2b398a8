"""An estimator's state as JSON and numeric arrays, and back again.

None, booleans, integers, finite floats, strings and lists are themselves in JSON. Anything else
is an object with a "kind". docs/model-format.md lists the kinds. Objects are taken apart as
`copy.copy` does it, by `__reduce_ex__`, but are rebuilt only from what `trust` allows.
"""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from chalklab.prediction.storage.adapters import ADAPTERS, adapter_name
from chalklab.prediction.storage.migrations import migrated
from chalklab.prediction.storage.sklearn_internals import (
    TRANSIENT,
    check_object,
    parts_to_build,
    state_to_save,
)
from chalklab.prediction.storage.trust import RefusedError, Trust, name_of, package_of

NUMERIC_KINDS = "biufcmMS"
LONG_LIST = 32  # a longer list of strings or NumPy numbers moves out of the manifest
PADDED_TEXT_LIMIT = 2**30  # bytes of fixed-width string arrays, the one thing that grows on loading
DEEPEST = 128
_DEFAULT_REDUCTION = (object.__reduce__, object.__reduce_ex__)


class Encoder:
    """Describes values in JSON's terms, and sets their arrays aside in `arrays`."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self.named: dict[str, Any] = {}  # the classes and functions met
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
        if kind is np.ndarray and value.dtype.names and not value.dtype.hasobject:
            return self._set_aside(_without_stray_padding(value))
        if sparse.issparse(value):
            return self._sparse(value)
        if isinstance(value, type | np.ufunc) or _is_function(value):
            return {"kind": "callable", "name": self._name(value, place)}
        if adapter := adapter_name(value):
            parts = list(ADAPTERS[adapter].take_apart(value))
            return {"kind": "object", "class": adapter, "arguments": inner(parts)}
        return self._object(value, place, inner)

    def _object(self, value: Any, place: str, inner: Callable[..., Any]) -> dict[str, Any]:
        build, arguments, state, elements, entries = _take_apart(value, place)
        node: dict[str, Any] = {"kind": "object", "class": self._name(build or type(value), place)}
        if build:
            node["called"] = "class" if isinstance(build, type) else "function"
        parts = {"arguments": list(arguments), "elements": list(elements), "entries": dict(entries)}
        node |= {field: inner(part) for field, part in parts.items() if part}
        if type(state) is dict and all(type(name) is str for name in state):
            names = sorted(state.keys() - TRANSIENT)
            node["attributes"] = {name: inner(state[name], f".{name}") for name in names}
        elif state is not None:
            node["state"] = inner(state)
        return node

    def _name(self, named: Any, place: str) -> str:
        name = name_of(named)
        if not isinstance(named, type) and ("<" in name or inspect.ismethod(named)):
            raise RefusedError(
                f"{place} is a function with no importable name, and a model file holds no code. "
                "Define it at the top level of a module"
            )
        self.named[name] = named
        return name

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

    def __init__(self, read_array: Callable[[str], NDArray[Any]], trust: Trust) -> None:
        self._read_array = read_array
        self._trust = trust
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
            case "callable":
                return self._trust.find(node)
            case "object" if node["class"] in ADAPTERS:
                return ADAPTERS[node["class"]].build(*self._list(node["arguments"]))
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
        data, indices, pointers = map(self._vector, node["parts"])
        matrix = build((data, indices, pointers), shape=tuple(node["shape"]))
        matrix.check_format(full_check=True)  # SciPy's compiled loops trust the indices
        if indices.dtype == np.int64:  # SciPy has narrowed them
            matrix.indices = matrix.indices.astype(np.int64, copy=False)
            matrix.indptr = matrix.indptr.astype(np.int64, copy=False)
        return matrix

    def _object(self, node: dict[str, Any]) -> Any:
        kind, arguments = self._trust.find(node), self._list(node.get("arguments", []))
        state = self.decode(node.get("state"))
        if "attributes" in node:
            state = {name: self.decode(value) for name, value in node["attributes"].items()}
        # Ours too, since one may extend scikit-learn's, as `BoostingClassifier` does.
        is_known = isinstance(kind, type) and package_of(kind.__module__) in ("sklearn", "chalklab")
        if is_known:
            arguments, state = parts_to_build(kind, arguments, migrated(kind, state))
        instance = _new(kind, arguments, "called" in node)
        if state is not None:
            _set_state(instance, state)
        if "elements" in node:
            instance.extend(self._list(node["elements"]))
        if "entries" in node:
            instance.update(self.decode(node["entries"]))
            _refuse_special(instance)  # a Bunch's keys are attributes too
        if is_known:
            check_object(instance)
        return instance


def _is_function(value: Any) -> bool:
    return (callable(value) and hasattr(type(value), "__get__")) or inspect.isroutine(value)


def _take_apart(value: Any, place: str) -> tuple[Any, Any, Any, Any, Any]:
    """Return what to call (None to allocate only), its arguments, the state and the contents."""
    if isinstance(value, Enum):
        return type(value), [value.value], None, (), ()
    try:
        reduced: list[Any] = [*value.__reduce_ex__(4), None, None, None]
        build, arguments, state, elements, entries = reduced[:5]
        maker = build.__name__
    except Exception as error:
        name = type(value).__name__
        raise RefusedError(f"{place} holds a {name}, which a model file cannot store") from error
    if maker.startswith("__pyx_unpickle"):  # Cython's, with a checksum of the fields
        state = state if arguments[2] is None else arguments[2]
        build, arguments = None, ()
    elif maker in ("__newobj__", "newObj"):
        build, arguments = None, arguments[1:]
    return build, arguments, state_to_save(type(value), state), elements or (), entries or ()


def _without_stray_padding(records: NDArray[Any]) -> NDArray[Any]:
    clean = np.zeros(records.shape, records.dtype)
    for field in records.dtype.names or ():
        clean[field] = records[field]
    return clean


def _new(kind: Any, arguments: list[Any], called: bool) -> Any:
    if not called:
        return kind.__new__(kind, *arguments)
    if isinstance(kind, type) and (kind.__reduce__, kind.__reduce_ex__) == _DEFAULT_REDUCTION:
        raise ValueError("this class is not rebuilt by its constructor")
    return kind(*arguments)


def _refuse_special(names: Iterable[Any]) -> None:
    """A name such as `__array_interface__` would have NumPy read memory at any address."""
    if any(str(name).startswith("__") and name != "__orig_class__" for name in names):
        raise ValueError("an attribute has a special name")


def _set_state(instance: Any, state: Any) -> None:
    if hasattr(type(instance), "__setstate__"):
        instance.__setstate__(state)
        _refuse_special(getattr(instance, "__dict__", ()))
        return
    attributes, slots = state if isinstance(state, tuple) else (state, None)
    values = (attributes or {}) | (slots or {})
    _refuse_special(values)
    for name, value in values.items():
        object.__setattr__(instance, name, value)  # a frozen dataclass refuses setattr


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
