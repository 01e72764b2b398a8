"""Sharing work among forks of this process, which have its libraries and data already."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, TypeVar

from joblib import parallel_config

from chalklab.parallel import sharing_cores, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_processes() -> int:
    """Return the cores on Linux. Elsewhere, system libraries break in a fork."""
    return thread_count() if sys.platform == "linux" else 1


def map_forked(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    processes: int,
    advance: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Return `work(item)` for each item. The first is always done in this process.

    Whatever a fork does not deliver is done here, so an error is raised as it would be without.
    `advance` is called in this process, once for each item.
    """
    processes = max(1, min(processes, len(items)))
    numbered = list(enumerate(items))
    shares = [dict(numbered[start::processes]) for start in range(processes)]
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
            for at, item in shares[0].items():
                results[at] = work(item)
                for _ in items[at : at + processes]:  # the forks keep about the same pace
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
    return [results[at] if at in results else work(item) for at, item in numbered]


def _deliver(
    work: Callable[[Item], Result], share: dict[int, Item], writer: Connection
) -> NoReturn:
    try:
        parent = os.getppid()  # if that is killed, nobody waits for the rest
        writer.send({at: work(item) for at, item in share.items() if os.getppid() == parent})
    finally:
        os._exit(0)
