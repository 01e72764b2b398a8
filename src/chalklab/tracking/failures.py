"""Telling a failure that will pass from one that the user must put right."""

import errno
import sqlite3
import ssl
from collections.abc import Iterator
from http import HTTPStatus

_BUSY_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_BUSY_SQLITE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR")


def temporary_cause(error: BaseException) -> str | None:
    """Name the cause if it may pass: an outage, a busy server or a full disk."""
    from mlflow.exceptions import MlflowException, RestException
    from requests import ConnectionError as NoConnection
    from requests import Timeout
    from requests.exceptions import ChunkedEncodingError, RetryError
    from sqlalchemy.exc import OperationalError

    chain = list(_chain(error))
    root = chain[-1]
    if isinstance(root, sqlite3.Error):
        return str(root) if getattr(root, "sqlite_errorname", "").startswith(_BUSY_SQLITE) else None
    if isinstance(root, ssl.SSLError):
        return None
    outages = (NoConnection, Timeout, ChunkedEncodingError, RetryError, OperationalError)
    is_full = getattr(root, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if is_full or any(isinstance(each, outages) for each in chain):
        return getattr(root, "strerror", None) or advice(root)
    # An MlflowException has a status even if no server answered, and by default it is 500.
    if isinstance(error, MlflowException) and (
        isinstance(error, RestException) or "failed with error code" in error.message
    ):
        status = error.get_http_status_code()
    else:
        status = getattr(getattr(error, "response", None), "status_code", 0)
    return f"HTTP status {status}" if status >= 500 or status in _BUSY_STATUSES else None


def advice(error: BaseException) -> str:
    """Return the library's own words on one line, without a server's page or the failed SQL."""
    text = str(error) or type(error).__name__
    if isinstance(error, ImportError):
        text += ". Install it in Chalklab's environment"
    for tail in ("Response body:", "[SQL:", "(Background on this error"):
        text = text.partition(tail)[0]
    return " ".join(text.split()).removesuffix(".")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
