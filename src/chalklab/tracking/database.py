"""Making mlflow.db whole or not at all, and opening it through MLflow's client."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from sqlalchemy import URL, Connection, Engine, event

from chalklab.files import remove, remove_leftovers, replacing
from chalklab.tracking.local_store import LocalStore


@contextmanager
def local_client(store: LocalStore) -> Iterator[MlflowClient]:
    if not store.database.exists():
        _create(store)
    with _client(store.database) as client:
        yield client


def empty_database() -> bytes:
    """Return the file that MLflow's migrations make. Interrupted, they leave one that is broken."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "mlflow.db")
        with _client(path) as client:
            client.search_experiments(max_results=1)
        return path.read_bytes()


def _create(store: LocalStore) -> None:
    remove_leftovers(store.database)
    for log in ("wal", "shm", "journal"):  # SQLite would replay a deleted database's log
        remove(store.root / f"{store.database.name}-{log}")
    with replacing(store.database) as scratch:
        scratch.write_bytes(empty_database())
        with closing(sqlite3.connect(scratch)) as connection:
            with connection:  # Default is under the working directory, and no call moves it
                default = [(store.artifacts / "0").as_uri()]
                connection.execute("UPDATE experiments SET artifact_location = ?", default)
            connection.execute("PRAGMA journal_mode = WAL")  # so `mlflow ui` blocks no writer


@contextmanager
def _client(database: Path) -> Iterator[MlflowClient]:
    """Yield a client, and then close its connections, for which MLflow has no call."""
    engines: set[Engine] = set()

    def note(connection: Connection) -> None:
        engines.add(connection.engine)

    event.listen(Engine, "engine_connect", note)
    try:
        yield MlflowClient(URL.create("sqlite", database=str(database)).render_as_string())
    finally:
        event.remove(Engine, "engine_connect", note)
        for engine in engines:
            engine.dispose()
