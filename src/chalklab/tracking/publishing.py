"""Getting finished runs into MLflow exactly once, whatever interrupts it."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from chalklab.data.wording import counted
from chalklab.files import digest_of
from chalklab.tracking.destination import Destination
from chalklab.tracking.local_store import SchemaError, StoredRun
from chalklab.tracking.outbox import Outbox
from chalklab.tracking.record import KeyedRun, RunRecord


def publish(records: Sequence[RunRecord], root: Path | None) -> None:
    """Send runs to `MLFLOW_TRACKING_URI` or else the store in `root`, with any that still wait.

    Outside a project `root` is None. There is then no store, and no place for runs to wait.
    """
    destination = Destination(os.environ.get("MLFLOW_TRACKING_URI", ""), root)
    if root is None and not destination.address:
        return
    if experiment := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
        records = [replace(record, experiment=experiment) for record in records]
    runs = [record.keyed() for record in records]
    if root is None:
        _send(((run, {}) for run in runs), destination)
        return
    # An outbox per destination: what was meant for one never goes to another.
    outbox = Outbox(root / "mlruns" / ".outbox" / digest_of(destination.name)[:12], root)
    outbox.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(outbox.folder.parent / "lock"):
        try:
            stored = _stored_runs(destination)
        except SchemaError as error:
            for run in runs:
                outbox.add(run)
            _warn(destination, error)
            return
        experiments = {}
        for run in runs:
            if all(key in stored and stored[key].is_complete for key in run.all_keys()):
                experiments[stored[run.key].experiment_id] = stored[run.key].experiment
            else:
                outbox.add(run)
        if outbox.entries():
            _send(outbox.drain(first={run.key for run in runs}), destination, experiments)
        else:
            _report(destination, 0, experiments)


def preload() -> None:
    """Do the slow part of `publish` that needs no runs: load MLflow and its database layer."""
    import_module("chalklab.tracking.writer")
    with suppress(ImportError):  # MLflow imports it itself, wherever it has moved
        import_module("mlflow.store.tracking.sqlalchemy_store")
    import_module("sqlalchemy.orm").configure_mappers()


def _stored_runs(destination: Destination) -> dict[str, StoredRun]:
    store = destination.store
    if not store or not store.has_tables():
        return {}
    store.follow_move()
    return store.runs()


def _send(
    runs: Iterable[tuple[KeyedRun, dict[str, str]]],
    destination: Destination,
    experiments: dict[str, str] | None = None,
) -> None:
    from chalklab.tracking.writer import Writer

    try:
        with destination.client() as client:
            writer = Writer(client, destination.artifacts, is_local=bool(destination.store))
            added = sum(writer.write(run, tags) for run, tags in runs)
    except Exception as error:  # each transport and database driver has errors of its own
        _warn(destination, error)
    else:
        used = {each.experiment_id: each.name for each in writer.experiments.values()}
        _report(destination, added, (experiments or {}) | used)


def _report(destination: Destination, added: int, experiments: dict[str, str]) -> None:
    news = f": added {counted(added, 'run')}" if added else " has every run already"
    option = "" if destination.store else f" --backend-store-uri {destination.name}"
    how = "" if destination.is_web or not experiments else f" Start `mlflow ui{option}`, and open:"
    print(f"MLflow ({destination.name}){news}.{how}")
    for number, name in experiments.items():
        link = destination.link(number)
        print(f"  {link}  {name}" if len(experiments) > 1 else f"  {link}")


def _warn(destination: Destination, error: Exception) -> None:
    from chalklab.tracking.failures import advice, temporary_cause

    if cause := temporary_cause(error):
        then = "the next run will publish them" if destination.root else "you can try again later"
        what = f" ({destination.without_secrets(cause)}). The results are on disk, and {then}."
    else:
        words = destination.without_secrets(advice(error))
        what = f". This is permanent until you fix it: {words}. The results are on disk."
    where = f"could not publish to MLflow at {destination.name}"
    print(f"chalklab: warning: {where}{what}", file=sys.stderr)
