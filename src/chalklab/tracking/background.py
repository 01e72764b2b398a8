"""Loading MLflow on another core, since that takes as long as a small command's own work."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from chalklab.forks import usable_processes
from chalklab.tracking.publishing import preload, publish
from chalklab.tracking.record import RunRecord

Publish = Callable[[Sequence[RunRecord]], None]


@contextmanager
def publisher(root: Path | None) -> Iterator[Publish]:
    """Yield `publish` for `root`. In a project, a fork gets ready meanwhile and then does it."""
    if root is None or usable_processes() == 1 or "mlflow" in sys.modules:
        yield partial(publish, root=root)
        return
    ours, theirs = multiprocessing.Pipe()
    fork = multiprocessing.get_context("fork").Process(target=_serve, args=(root, theirs, ours))
    with theirs:
        fork.start()

    def send(records: Sequence[RunRecord]) -> None:
        sys.stdout.flush()
        try:
            ours.send(records)
            ours.recv()
        except (EOFError, OSError):  # the fork failed, so its error is raised here
            publish(records, root)

    try:
        yield send
    finally:
        ours.close()
        fork.join()


def _serve(root: Path, connection: Connection, other_end: Connection) -> None:
    other_end.close()  # or `recv` would never see that the command has ended
    with suppress(Exception, KeyboardInterrupt):
        preload()
        publish(connection.recv(), root)
        sys.stdout.flush()
        connection.send(None)
