"""The project's own store, mlflow.db and mlruns/, read without loading MLflow, which is slow."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

KEY_TAG = "chalklab.key"  # a run's content hash
OURS_TAG = "chalklab"  # on the experiments that we made
_PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


@dataclass(frozen=True)
class LocalStore:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlruns"

    def finished_keys(self) -> set[str]:
        """Return the keys of the runs that are whole: ended, not deleted, and with their files."""
        if not self.database.exists():
            return set()
        with closing(sqlite3.connect(self.database, timeout=30)) as connection:
            rows = connection.execute(
                """SELECT tags.value, artifact_uri FROM runs JOIN tags USING (run_uuid)
                WHERE tags.key = ? AND status != 'RUNNING' AND lifecycle_stage = 'active'""",
                [KEY_TAG],
            ).fetchall()
        return {key for key, uri in rows if self.holds(uri)}

    def holds(self, artifact_uri: str) -> bool:
        return self.artifacts.joinpath(*artifact_uri.split("/")[-3:]).is_dir()

    def follow_move(self) -> None:
        """Point the store at this folder. MLflow keeps absolute paths, which a move breaks."""
        if not self.database.exists():
            return
        here = self.artifacts.as_uri()
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            locations = connection.execute(
                """SELECT artifact_location FROM experiments
                JOIN experiment_tags USING (experiment_id) WHERE experiment_tags.key = ?""",
                [OURS_TAG],
            ).fetchall()
            for old in {location.rpartition("/")[0] for (location,) in locations} - {here}:
                for table, column in _PATH_COLUMNS.items():
                    connection.execute(
                        f"""UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)
                        WHERE substr({column}, 1, length(:old)) = :old""",
                        {"old": f"{old}/", "new": f"{here}/"},
                    )
