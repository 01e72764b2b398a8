"""Row blocks on several threads, with the same bits whatever the number of threads."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

from joblib import cpu_count, parallel_config
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


def map_blocks(work: Callable[[slice], Result], rows: int, block_rows: int) -> list[Result]:
    """Call `work` on consecutive slices of `rows` rows, and return the results in order.

    The slices depend on the arguments alone and BLAS runs each on one thread, so a sum over the
    results rounds the same way on any number of cores.
    """
    blocks = [slice(start, min(start + block_rows, rows)) for start in range(0, rows, block_rows)]
    if len(blocks) <= 1:
        return [work(block) for block in blocks]
    with one_blas_thread(), ThreadPoolExecutor(threads := thread_count()) as pool:
        return list((pool.map if threads > 1 else map)(work, blocks))


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, since it rounds differently on each number of them."""
    return _pools("blas").limit(limits=1)


def one_openmp_thread() -> AbstractContextManager[Any]:
    """Keep this thread from starting a team: it would crowd `map_blocks`, and hang any fork."""
    return _pools("openmp").limit(limits=1)


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold `n_jobs` and every native library to one thread, also one that loaded just now."""
    with _loaded(len(sys.modules)).limit(limits=1), parallel_config(backend="sequential"):
        yield


def thread_count() -> int:
    """Return `OMP_NUM_THREADS` if it is set, and otherwise this process's share of the cores."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, (int(requested) if requested.isdigit() else _cores()) // _processes)


@contextmanager
def sharing_cores(processes: int) -> Iterator[None]:
    """Leave each of several processes its share of the cores."""
    global _processes
    before, _processes = _processes, _processes * processes
    try:
        yield
    finally:
        _processes = before


_cores = cache(cpu_count)
_processes = 1


@cache
def _pools(kind: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=kind)


@lru_cache(maxsize=1)
def _loaded(modules: int) -> ThreadpoolController:
    """Looking for the libraries is slow, and only an import can add one."""
    return ThreadpoolController()
