"""Opening mlflow.db through MLflow's client, without waiting for the disk after every write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import MlflowClient
from sqlalchemy import URL, Engine, event

from chalklab.files import PARTIAL_SUFFIX, remove, replacing
from chalklab.tracking.local_store import LocalStore


@contextmanager
def local_client(store: LocalStore) -> Iterator[MlflowClient]:
    if not store.database.exists():
        _create(store)
    # With a write-ahead log, a power cut can then lose the last runs but cannot damage the file.
    with _client(store.database, "synchronous = NORMAL") as client:
        yield client


@cache
def empty_database() -> bytes:
    """Return the file that MLflow's migrations make. Forks of this process inherit it."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "mlflow.db")
        with _client(path, "synchronous = OFF", "journal_mode = MEMORY") as client:
            client.search_experiments(max_results=1)
        return path.read_bytes()


def _create(store: LocalStore) -> None:
    name = store.database.name
    logs = [store.root / f"{name}-{kind}" for kind in ("wal", "shm", "journal")]
    for leftover in [*store.root.glob(f".{name}.*{PARTIAL_SUFFIX}*"), *logs]:
        remove(leftover)  # SQLite would replay a deleted database's log into the new one
    with replacing(store.database) as scratch:
        scratch.write_bytes(empty_database())
        with closing(sqlite3.connect(scratch)) as connection:
            with connection:  # Default is under the working directory, and no call moves it
                default = [(store.artifacts / "0").as_uri()]
                connection.execute("UPDATE experiments SET artifact_location = ?", default)
            connection.execute("PRAGMA journal_mode = WAL")


@contextmanager
def _client(database: Path, *pragmas: str) -> Iterator[MlflowClient]:
    """Yield a client whose connections have these pragmas, and close them afterwards."""
    engines: set[Engine] = set()

    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    listeners: dict[str, Any] = {
        "connect": configure,
        "engine_connect": lambda connection: engines.add(connection.engine),
    }
    for name, listener in listeners.items():
        event.listen(Engine, name, listener)
    try:
        yield MlflowClient(URL.create("sqlite", database=str(database)).render_as_string())
    finally:
        for name, listener in listeners.items():
            event.remove(Engine, name, listener)
        for engine in engines:
            engine.dispose()
