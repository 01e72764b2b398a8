"""The project's own store, mlflow.db and mlruns/.

SQL does the two jobs that MLflow's client cannot: seeing that nothing is new without the seconds
that it takes to load MLflow, and changing the paths of a store that has moved.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from chalklab.errors import ChalklabError

KEY_TAG = "chalklab.key"  # a run's content hash
OURS_TAG = "chalklab"  # on the experiments that we made
_PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]
# The groups are the path below mlruns/, and its first part, which is an experiment's folder.
_IN_MLRUNS = re.compile(r"(?:file:|/).*/mlruns/(([^/]+).*)")


class SchemaError(Exception):
    """The database lacks a table or column that the SQL here names."""


@dataclass(frozen=True)
class StoredRun:
    experiment_id: str
    experiment: str
    is_complete: bool


@dataclass(frozen=True)
class LocalStore:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlruns"

    def has_tables(self) -> bool:
        if not self.database.exists():
            return False
        with self._connected() as connection:
            return bool(connection.execute("SELECT 1 FROM sqlite_master").fetchone())

    def runs(self) -> dict[str, StoredRun]:
        """Return our runs by key, apart from deleted ones."""
        with self._connected() as connection:
            rows = connection.execute(
                """SELECT tags.value, experiment_id, experiments.name, status, artifact_uri
                FROM runs JOIN tags USING (run_uuid) JOIN experiments USING (experiment_id)
                WHERE tags.key = ? AND runs.lifecycle_stage = 'active'
                AND experiments.lifecycle_stage = 'active'""",
                [KEY_TAG],
            ).fetchall()
        return {
            key: StoredRun(str(number), name, status != "RUNNING" and has_files(uri))
            for key, number, name, status, uri in rows
        }

    def follow_move(self) -> None:
        """Point the store at this folder. MLflow keeps absolute paths, which a move breaks."""
        here = self.artifacts.as_uri() + "/"
        with self._connected() as connection:
            locations = connection.execute(
                """SELECT artifact_location FROM experiments
                WHERE experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?)
                OR artifact_location LIKE 'file:%/mlruns/0'""",
                [OURS_TAG],
            )
            folders = {location.rpartition("/")[2] for (location,) in locations}
            folders |= {folder.name for folder in self.artifacts.glob("*/")}  # the user's own
            for table, column in _PATH_COLUMNS:
                query = f"SELECT rowid, {column} FROM {table} WHERE instr({column}, ?) != 1"
                for row, path in connection.execute(query, [here]).fetchall():
                    if (found := _IN_MLRUNS.fullmatch(path)) and found[2] in folders:
                        update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                        connection.execute(update, [here + found[1], row])

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
                yield connection
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_ERROR":
                raise SchemaError(
                    f"its tables are another MLflow version's ({error}). If that is an older one, "
                    "run `mlflow db upgrade sqlite:///mlflow.db`; if a newer, upgrade Chalklab"
                ) from None
            advice = "Check that the disk is not full, and run this again."
            if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                advice = "If it is damaged, move it away, and the next run will make a new one."
            raise ChalklabError(
                f"{self.database} cannot be used ({error}). The results are on disk. {advice}"
            ) from None


def has_files(artifact_uri: str) -> bool:
    """Say whether a run's folder is still there. One that is not on this disk is taken to be."""
    address = urlsplit(artifact_uri)
    is_here = address.scheme == "file" and not address.netloc
    return not is_here or Path(url2pathname(address.path)).is_dir()
