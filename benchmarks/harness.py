"""Timing one piece of work, ours beside a peer's, in one process."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

SECONDS_PER_SIDE = 0.3
SLOW_SECONDS = 2.0
MEGABYTE = 2**20
WORKING_BLOCK = 32 * MEGABYTE  # what an estimator may hold beyond three times its input


@dataclass(frozen=True)
class Case:
    """The same work done twice. `agree` receives our answer, then the peer's."""

    work: str
    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    target: float | None = 1.0  # the least speed-up wanted; None for a peer that is only reported
    input_bytes: int = 0  # from a megabyte up, peak memory is measured too


@dataclass(frozen=True)
class Growth:
    """Our work on `rows` rows and on ten times as many."""

    work: str
    rows: int
    prepare: Callable[[int], Callable[[], Any]]  # rows -> the call to time
    needs: str  # what the method needs, such as "n log n"


def fit_and_predict(
    name: str,
    ours: Any,
    theirs: Any,
    X: Any,
    y: Any,
    *,
    method: str = "predict",
    agree: Callable[[Any, Any], bool],
    fits_agree: Callable[[Any, Any], bool] = lambda ours, theirs: True,
    target: float = 1.0,
) -> Case:
    """Return the case of fitting two estimators, and then predicting the same rows."""
    shape = f"{X.shape[0]:,} × {X.shape[1]:,}"
    shape += f", {len(np.unique(y))} classes" * (y.dtype.kind != "f")
    final = theirs[-1] if hasattr(theirs, "steps") else theirs
    way = getattr(final, "solver", getattr(final, "algorithm", "auto"))
    return Case(
        f"{name}, {shape}",
        type(final).__name__ + f" ({way})" * (way != "auto"),
        lambda: getattr(ours.fit(X, y), method)(X),
        lambda: getattr(theirs.fit(X, y), method)(X),
        lambda a, b: agree(a, b) and fits_agree(ours, theirs),
        target,
        size_of(X, y),
    )


def within(distance: float) -> Callable[[Any, Any], bool]:
    return partial(np.allclose, rtol=0, atol=distance)


def size_of(*arrays: Any) -> int:
    return sum(a.data.nbytes + a.indices.nbytes if sparse.issparse(a) else a.nbytes for a in arrays)


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the shortest wall time and the answer. Only slow calls are timed just once."""
    times: list[float] = []
    while sum(times) < SECONDS_PER_SIDE or (len(times) < 3 and sum(times) < SLOW_SECONDS):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def best_peer_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """Threads can also slow a call down, so a peer keeps the better of all cores and one."""
    start = time.process_time()
    seconds, answer = best_time(call)
    if time.process_time() - start > seconds / 4:  # otherwise other processes did the work
        with threadpool_limits(1):
            seconds = min(seconds, best_time(call)[0])
    return seconds, answer


def peak_bytes(call: Callable[[], Any]) -> int:
    """Return the peak of Python's and NumPy's allocations during one call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
