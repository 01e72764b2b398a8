"""Sharing work among forks of this process, which have its libraries and data already."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, TypeVar

from joblib import parallel_config

from chalklab.parallel import sharing_cores, thread_count

Result = TypeVar("Result")


def usable_processes() -> int:
    """Return the cores on Linux. Elsewhere, system libraries break in a fork."""
    return thread_count() if sys.platform == "linux" else 1


def map_forked(
    work: Callable[[int], Result],
    count: int,
    processes: int,
    advance: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Return `work(0)` to `work(count - 1)`. The first is always done in this process.

    Whatever a fork does not deliver is done here, so an error is raised as it would be without.
    `advance` is called in this process, once for each item.
    """
    processes = max(1, min(processes, count))
    shares = [range(start, count, processes) for start in range(processes)]
    forks: dict[int, Connection] = {}
    # A fork would wait for ever on the pool of processes that a model's `n_jobs` had started.
    with sharing_cores(processes), parallel_config(backend="sequential"):
        try:
            for share in shares[1:]:
                reader, writer = Pipe(duplex=False)
                with writer, suppress(OSError):  # there may be no memory for another process
                    if not (pid := os.fork()):
                        reader.close()
                        _deliver(work, share, writer)
                    forks[pid] = reader
            results = {}
            for item in shares[0]:
                results[item] = work(item)
                for _ in range(min(processes, count - item)):  # the forks keep about the same pace
                    advance()
            for reader in forks.values():
                with suppress(EOFError, OSError):  # it was killed before or while it sent them
                    results |= reader.recv()
        finally:
            for pid, reader in forks.items():
                reader.close()
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
    return [results[item] if item in results else work(item) for item in range(count)]


def _deliver(work: Callable[[int], Result], share: range, writer: Connection) -> NoReturn:
    try:
        parent = os.getppid()  # if that is killed, nobody waits for the rest
        writer.send({item: work(item) for item in share if os.getppid() == parent})
    finally:
        os._exit(0)
