"""Timing one piece of work, ours beside a peer's, in one process."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

SECONDS_PER_SIDE = 0.6
MEGABYTE = 2**20


@dataclass(frozen=True)
class Case:
    """The same work done twice. `agree` receives our answer, then the peer's."""

    work: str
    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    target: float | None = 1.0  # the least speed-up wanted; None for a peer that is only reported
    input_bytes: int = 0  # when given, peak memory is measured too


@dataclass(frozen=True)
class Growth:
    """Our work on `rows` rows and on ten times as many."""

    work: str
    rows: int
    prepare: Callable[[int], Callable[[], Any]]  # rows -> the call to time
    needs: str  # what the method needs, such as "n log n"


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """Return the shortest wall time and the answer. Only slow calls are timed just once."""
    times: list[float] = []
    while sum(times) < SECONDS_PER_SIDE or (len(times) < 3 and sum(times) < 4):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peak_bytes(call: Callable[[], Any]) -> int:
    """Return the peak of Python's and NumPy's allocations during one call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
