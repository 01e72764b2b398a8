"""Where runs go, and how to speak of it without giving away a password."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote

from chalklab.tracking.local_store import LocalStore

if TYPE_CHECKING:
    from mlflow import MlflowClient

# MLflow's own defaults retry a dead server for minutes, and print two links for each run.
CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
LOCAL_PAGES = "http://127.0.0.1:5000"  # where `mlflow ui` listens


@dataclass(frozen=True)
class Destination:
    """The tracking URI `address` or, if that is empty, the store of the project at `root`."""

    address: str
    root: Path | None

    @property
    def store(self) -> LocalStore | None:
        """The project's own store, if that is the destination, by default or by name."""
        own = LocalStore(self.root) if self.root else None
        return own if own and (not self.address or self._file == own.database.resolve()) else None

    @property
    def name(self) -> str:
        """The address without its credentials and query."""
        scheme, _, place = self._parts()
        return scheme + place.partition("?")[0] or "mlflow.db"

    @property
    def artifacts(self) -> Path | None:
        """The folder for a new experiment's files, or None where a server chooses it."""
        if self.store:
            return self.store.artifacts
        if self._file:
            return self._file.parent / "mlruns"
        if self._kind in DATABASES:  # MLflow would take the working directory
            return (self.root or Path.home()) / "mlruns"
        return None

    @property
    def is_web(self) -> bool:
        return self._kind in ("http", "https")

    def link(self, experiment_id: str) -> str:
        """Return the address of an experiment's table of runs. The default view is for GenAI."""
        pages = self.name.rstrip("/") if self.is_web else LOCAL_PAGES
        return f"{pages}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"

    @contextmanager
    def client(self) -> Iterator["MlflowClient"]:
        for name, value in CLIENT_DEFAULTS.items():
            os.environ.setdefault(name, value)
        from mlflow import MlflowClient

        if self.store:
            from chalklab.tracking.database import local_client

            with local_client(self.store) as client:
                yield client
        elif self.is_web:
            self._log_in()
            yield MlflowClient(os.environ["MLFLOW_TRACKING_URI"])
        else:
            if self._kind in DATABASES:
                self._try_database()
            yield MlflowClient(self.address)

    def without_secrets(self, text: str) -> str:
        """Mask passwords and tokens in a library's message, which may quote any part of one."""
        _, credentials, place = self._parts()
        query = parse_qsl(place.partition("?")[2])
        secrets = [credentials.split(":", 1)[-1], *(value for _, value in query)]
        secrets += [os.environ.get(f"MLFLOW_TRACKING_{kind}", "") for kind in ("PASSWORD", "TOKEN")]
        forms = {form for each in secrets for form in (each, unquote(each), quote(each, safe=""))}
        forms |= {piece for form in forms for piece in re.split(r"[@:/?#\s]", form)}
        text = text.replace(self.address, self.name) if self.address else text
        # Masking "mlflow", a common stand-in for a password, would both reveal it and ruin advice.
        for form in sorted(forms - {"", "mlflow"}, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(form)}(?![^\W_])", "***", text)
        return text

    @property
    def _kind(self) -> str:
        return re.split("[+:]", self._parts()[0])[0].lower()

    @property
    def _file(self) -> Path | None:
        """The database, if it is SQLite's."""
        path = unquote(self.name.partition(":///")[2])
        return Path(path).resolve() if self._kind == "sqlite" else None

    def _parts(self) -> tuple[str, str, str]:
        """Split the address at its last @. `urlsplit` takes a password with / or # for the host."""
        scheme = re.match(r"([\w+]+://)?", self.address)[0]  # type: ignore[index]
        rest = self.address.removeprefix(scheme)
        credentials, _, place = ("", "", rest) if rest.startswith("/") else rest.rpartition("@")
        return scheme, credentials, place

    def _log_in(self) -> None:
        """Move a web address's credentials to the variables that MLflow reads and never prints."""
        if credentials := self._parts()[1]:
            user, _, password = credentials.partition(":")
            os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(user)
            os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(password)
            os.environ["MLFLOW_TRACKING_URI"] = self.name

    def _try_database(self) -> None:
        """Connect once, since MLflow would retry for over a minute."""
        from sqlalchemy import NullPool, create_engine

        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
        create_engine(self.address, poolclass=NullPool).connect().close()
