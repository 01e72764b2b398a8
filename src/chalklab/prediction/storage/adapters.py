"""Values from Python and the numerical libraries that are saved as a few plain parts.

Their own pickles would not do: some differ between equal values, some change between releases, and
a SciPy distribution's holds source code that it runs.
"""

import datetime
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np


class Adapter(NamedTuple):
    take_apart: Callable[[Any], Sequence[Any]]
    build: Callable[..., Any]


def adapter_name(value: Any) -> str | None:
    """Return the value's key in `ADAPTERS`, if it has one."""
    kind = type(value)
    if isinstance(value, np.dtype):
        return "numpy.dtype" if value.names is None else None
    name = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
    if name in ("scipy.rv_continuous_frozen", "scipy.rv_discrete_frozen"):
        is_named = type(vars(import_module("scipy.stats")).get(value.dist.name)) is type(value.dist)
        return "scipy.rv_frozen" if is_named else None
    name = "pandas.Index" if name in ("pandas.RangeIndex", "pandas.DatetimeIndex") else name
    return name if name in ADAPTERS else None


def _lazy(module: str, name: str) -> Callable[..., Any]:
    """Stand for a class whose module is slow to import."""
    return lambda *parts: getattr(import_module(module), name)(*parts)


def _in_order(members: Any) -> list[list[Any]]:
    return [sorted(members, key=repr)]


def _as_array(content: Any) -> list[Any]:
    return [np.frombuffer(content, np.uint8)]


def _masked_parts(array: Any) -> list[Any]:
    data, mask = np.zeros_like(array.data), np.ma.getmaskarray(array)
    data[~mask] = array.data[~mask]  # what lies under the mask may be uninitialised memory
    return [data, mask]


def _bit_generator(state: dict[str, Any]) -> Any:
    kinds = {"MT19937": np.random.MT19937, "PCG64": np.random.PCG64}
    bits = kinds[state["bit_generator"]](0)
    if "pos" in state["state"] and not 0 <= state["state"]["pos"] <= len(state["state"]["key"]):
        raise ValueError("the position is outside the key")
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    generator = np.random.RandomState(_bit_generator(state))
    generator.set_state(state)
    return generator


def _distribution(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    stats = import_module("scipy.stats")
    if not isinstance(family := vars(stats)[name], stats.rv_continuous | stats.rv_discrete):
        raise ValueError("not a distribution")
    return family(*arguments, **keywords)


def _pandas_dtype(labelled: Any) -> Any:
    return labelled.dtype if labelled.dtype == "category" else str(labelled.dtype)


ADAPTERS = {
    "builtins.bytes": Adapter(_as_array, lambda array: array.tobytes()),
    "builtins.bytearray": Adapter(_as_array, lambda array: bytearray(array.tobytes())),
    "builtins.complex": Adapter(lambda z: [z.real, z.imag], complex),
    "builtins.set": Adapter(_in_order, lambda members: set(list.copy(members))),
    "builtins.frozenset": Adapter(_in_order, lambda members: frozenset(list.copy(members))),
    "builtins.range": Adapter(lambda r: [r.start, r.stop, r.step], range),
    "builtins.slice": Adapter(lambda s: [s.start, s.stop, s.step], slice),
    "collections.Counter": Adapter(lambda d: [dict(d)], lambda d: Counter(dict(d))),
    "collections.OrderedDict": Adapter(lambda d: [dict(d)], OrderedDict),
    "collections.defaultdict": Adapter(lambda d: [d.default_factory, dict(d)], defaultdict),
    "datetime.date": Adapter(lambda day: [day.isoformat()], datetime.date.fromisoformat),
    "datetime.datetime": Adapter(lambda at: [at.isoformat()], datetime.datetime.fromisoformat),
    "functools.partial": Adapter(
        lambda p: [p.func, p.args, p.keywords],
        lambda function, arguments, keywords: partial(function, *arguments, **keywords),
    ),
    "re.Pattern": Adapter(lambda pattern: [pattern.pattern, pattern.flags], re.compile),
    "numpy.dtype": Adapter(lambda dtype: [dtype.str], np.dtype),
    "numpy.MaskedArray": Adapter(_masked_parts, _lazy("numpy.ma", "MaskedArray")),
    "numpy.RandomState": Adapter(lambda random: [random.get_state(legacy=False)], _random_state),
    "numpy.Generator": Adapter(
        lambda random: [random.bit_generator.state],
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
    "scipy.BSpline": Adapter(
        lambda s: [s.t, np.moveaxis(s.c, 0, s.axis), s.k, s.extrapolate, s.axis],
        _lazy("scipy.interpolate", "BSpline"),
    ),
    "scipy.rv_frozen": Adapter(lambda rv: [rv.dist.name, rv.args, rv.kwds], _distribution),
    "pandas.NAType": Adapter(lambda _: [], lambda: import_module("pandas").NA),
    "pandas.Timestamp": Adapter(lambda at: [at.isoformat()], _lazy("pandas", "Timestamp")),
    "pandas.CategoricalDtype": Adapter(
        lambda dtype: [dtype.categories, dtype.ordered], _lazy("pandas", "CategoricalDtype")
    ),
    "pandas.Index": Adapter(
        lambda index: [index.to_numpy(), _pandas_dtype(index), False, index.name],
        _lazy("pandas", "Index"),
    ),
    "pandas.Series": Adapter(
        lambda column: [column.to_numpy(), column.index, _pandas_dtype(column), column.name],
        _lazy("pandas", "Series"),
    ),
    "pandas.DataFrame": Adapter(
        lambda table: [dict(enumerate(c for _, c in table.items())), table.index, table.columns],
        lambda cells, rows, names: _lazy("pandas", "DataFrame")(cells, rows).set_axis(
            names, axis=1
        ),
    ),
}
