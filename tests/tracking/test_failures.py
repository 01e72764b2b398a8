"""What users are told when MLflow cannot take their runs."""

import base64
import json
import os
import socket
import sqlite3
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from chalklab.errors import ChalklabError
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord

SECRET = "hunter2"
PERMANENT, TEMPORARY = "is permanent until you fix it", "the next run will publish them"


@pytest.fixture
def warning(root, capsys):
    """Publish to an address, and return the one line of warning, which holds no secret."""

    def at(address):
        os.environ["MLFLOW_TRACKING_URI"] = address
        publish([RunRecord("birds", "run")], root)
        [line] = "".join(capsys.readouterr()).splitlines()
        [waiting] = root.glob("mlruns/.outbox/*/*/record.json")
        assert SECRET not in line + waiting.read_text()
        assert (PERMANENT in line) != (TEMPORARY in line)
        return line

    return at


@contextmanager
def answering(status, body):
    """Serve one answer that quotes the password, and yield the address and who has logged in."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(base64.b64decode(self.headers["Authorization"].split()[1]).decode())
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.replace("WHO", heard[-1]).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://ada:{SECRET}%20@x@127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (401, "<p>WHO</p>", [PERMANENT, "401"]),
        (404, "<p>WHO</p>", [PERMANENT, "404"]),
        (200, "<p>Please log in, WHO</p>", [PERMANENT, "not in a valid JSON"]),
        (
            403,
            json.dumps({"error_code": "PERMISSION_DENIED", "message": "Ask an admin, WHO"}),
            [PERMANENT, "Ask an admin"],
        ),
        (429, "WHO", [TEMPORARY]),
        (503, "WHO", [TEMPORARY]),
    ],
)
def test_a_server_that_refuses(warning, status, body, expected):
    with answering(status, body) as (address, heard):
        line = warning(address)
    assert heard == [f"ada:{SECRET} @x"]
    assert all(words in line for words in expected), line


def test_a_server_that_is_down(warning, port):
    line = warning(f"http://ada:{SECRET}@127.0.0.1:{port}")
    assert f"at http://127.0.0.1:{port} (Connection refused)" in line
    assert TEMPORARY in line


@pytest.mark.slow
def test_a_hanging_server_is_asked_once_and_left(warning):
    os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] = "1"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert TEMPORARY in warning(f"http://127.0.0.1:{silent.getsockname()[1]}")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("file:{root}/runs", "MLFLOW_ALLOW_FILE_STORE"),
        ("mysql+pymysql://ada:{secret}@127.0.0.1:{port}/runs", "pymysql"),
        ("mysql+pymysql://127.0.0.1:{port}/runs?password={secret}", "pymysql"),
        ("htp://ada:{secret}/#1@127.0.0.1:{port}", "Supported URI schemes"),
        ("sqlite:///{root}", "unable to open"),
    ],
)
def test_an_address_that_cannot_work(warning, root, port, monkeypatch, address, words):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    line = warning(address.format(root=root, secret=SECRET, port=port))
    assert PERMANENT in line
    assert words in line


@pytest.mark.parametrize("address", ["", "sqlite:///{root}/mlflow.db"])
def test_an_old_schema_gets_mlflows_advice(warning, root, address):
    with closing(sqlite3.connect(root / "mlflow.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '0584bdc529eb'")
    line = warning(address.format(root=root))
    assert PERMANENT in line
    assert "mlflow db upgrade" in line


def test_a_run_that_is_refused_holds_up_no_later_one(root, client, capsys):
    publish([RunRecord("birds", "refused", metrics={"a//..": 1})], root)
    assert PERMANENT in capsys.readouterr().err
    publish([RunRecord("birds", "later")], root)
    [run] = client.search_runs(["1"], "attributes.status = 'FINISHED'")
    assert run.info.run_name == "later"


def test_a_damaged_store_is_named_and_left_alone(root):
    (root / "mlflow.db").write_text("This is no database. " * 100)
    with pytest.raises(ChalklabError, match="move it away"):
        publish([RunRecord("birds", "run")], root)
    assert (root / "mlflow.db").read_text().startswith("This is no database.")


@pytest.mark.parametrize(
    "change", ["runs RENAME artifact_uri TO place", "logged_models RENAME TO models"]
)
def test_tables_of_another_layout_are_named_and_nothing_is_published_twice(root, warning, change):
    def alter(statement):
        with closing(sqlite3.connect(root / "mlflow.db")) as connection, connection:
            connection.execute(statement)
            return connection.execute("SELECT count(*) FROM runs").fetchone()[0]

    alter(f"ALTER TABLE {change}")
    assert "another MLflow version's (no such" in warning("")
    assert alter("SELECT 1") == 0
