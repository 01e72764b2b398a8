"""Ending every process that some untrusted code started, on any system.

A process group does not exist on Windows, and a daemon leaves both its group and its parent. So a
family of processes is marked by a variable that each inherits.
"""

import os
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

import psutil

_TIMEOUT_SECONDS = 5.0

Result = TypeVar("Result")


class ProcessFamily:
    """Start the first member with `env=os.environ | family.environment`."""

    def __init__(self) -> None:
        self._mark = f"CHALKLAB_FAMILY_{uuid.uuid4().hex.upper()}"
        self.environment = {self._mark: "1"}

    def end(self) -> None:
        """Kill every member. Whoever started the first must still wait for it."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        # A process can start another between being found and being killed.
        while (members := self._members()) and time.monotonic() < deadline:
            for process in members:
                with suppress(psutil.Error):
                    process.kill()
            while any(map(_is_alive, members)) and time.monotonic() < deadline:
                time.sleep(0.002)

    def _members(self) -> set[psutil.Process]:
        members = set()
        started = psutil.Process().create_time()
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(psutil.Error, OSError):  # it has ended, or it is another user's
                process = psutil.Process(pid)
                if process.create_time() >= started and self._mark in process.environ():
                    # A child may have been given an environment of its own.
                    members |= {process, *process.children(recursive=True)}
        return members


@contextmanager
def process_family() -> Iterator[ProcessFamily]:
    family = ProcessFamily()
    try:
        yield family
    finally:
        family.end()


def result_of(future: Future[Result]) -> Result:
    """Wait for the thread that runs such code. In one long wait, Windows would ignore Ctrl-C."""
    while not future.done():
        wait([future], timeout=0.25)
    return future.result()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False
