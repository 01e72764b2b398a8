"""Getting finished runs into MLflow exactly once, whatever interrupts it."""

import os
import re
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from chalklab.errors import ChalklabError
from chalklab.files import digest_of, discard
from chalklab.tracking.local_store import LocalStore
from chalklab.tracking.outbox import Outbox
from chalklab.tracking.record import RunRecord

# MLflow's own defaults retry a dead server for minutes, and print two links for each run.
CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def publish(records: Sequence[RunRecord], root: Path) -> None:
    """Send runs to `MLFLOW_TRACKING_URI` or else the store in `root`, with any that still wait."""
    server = os.environ.get("MLFLOW_TRACKING_URI") or None
    store = None if server else LocalStore(root)
    where = _without_secrets(server) if server else "mlflow.db"
    # An outbox per destination: what was meant for one never goes to another.
    outbox = Outbox(root / "mlruns" / ".outbox" / digest_of(where)[:12], root)
    outbox.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(outbox.folder.parent / "lock"):
        finished = _finished_in(store) if store else set()
        for record in records:
            if (key := record.key()) not in finished:
                outbox.add(key, record)
        if not outbox.entries():
            print(f"MLflow ({where}) has every run already.")
            return
        try:
            added = _send(outbox, server, store)
        except Exception as error:  # each transport and database driver has errors of its own
            print(
                f"chalklab: warning: could not publish to MLflow at {where} ({_cause(error)}). "
                "The results are on disk, and the next run will publish them.",
                file=sys.stderr,
            )
        else:
            print(f"MLflow ({where}): added {added} run{'s' * (added != 1)}.")


def _finished_in(store: LocalStore) -> set[str]:
    try:
        store.follow_move()
        return store.finished_keys()
    except sqlite3.Error as error:
        advice = "Check that the disk is not full, and run this again."
        if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"):
            advice = "If it is damaged, move it away, and the next run will make a new one."
        raise ChalklabError(
            f"{store.database} cannot be used ({error}). The results are on disk. {advice}"
        ) from None


def _send(outbox: Outbox, server: str | None, store: LocalStore | None) -> int:
    for name, value in CLIENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    from chalklab.tracking.database import local_client
    from chalklab.tracking.writer import Writer

    added = 0
    with (
        local_client(store) if store else nullcontext(MlflowClient(_log_in(str(server)))) as client
    ):
        writer = Writer(client, store)
        for entry, record, tags in outbox.waiting():
            added += writer.write(entry.name, record, tags)
            discard(entry)
    return added


def _log_in(server: str) -> str:
    """Move a web address's credentials to the variables that MLflow reads and never prints."""
    scheme, credentials, _ = _parts(server)
    if scheme not in ("http://", "https://") or not credentials:
        return server
    user, _, password = credentials.partition(":")
    os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(user)
    os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(password)
    os.environ["MLFLOW_TRACKING_URI"] = address = _without_secrets(server)
    return address


def _without_secrets(server: str) -> str:
    scheme, _, place = _parts(server)
    return scheme + place.partition("?")[0]


def _parts(server: str) -> tuple[str, str, str]:
    """Split an address at its last @. `urlsplit` takes a password with / or # for the host."""
    scheme = re.match(r"([\w+]+://)?", server)[0]  # type: ignore[index]
    credentials, _, place = server.removeprefix(scheme).rpartition("@")
    return scheme, credentials, place


def _cause(error: BaseException) -> str:
    """Name the root cause. Libraries' messages can quote the address, so they stay out."""
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    code = getattr(error, "error_code", None) or getattr(error, "sqlite_errorname", None)
    return str(getattr(error, "strerror", None) or code or type(error).__name__)
