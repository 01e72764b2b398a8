"""Only `fetch` connects to anything or looks a name up, unless the user names a server."""

import socket
from configparser import ConfigParser

import pytest
from sklearn.datasets import load_iris

from chalklab.cli import ENVIRONMENT


@pytest.fixture
def log(tmp_path):
    return tmp_path / "network"


@pytest.fixture
def project(new_project, probes, log):
    project = new_project(experiments=["classification_knn"])
    project.environment |= probes | {"PROBE_NETWORK": str(log)}
    return project


@pytest.mark.slow
def test_repro_run_and_compare_open_no_connection(project, log, stored_runs):
    load_iris(as_frame=True).frame[::3].to_csv(project.root / "flowers.csv", index=False)

    project.run("dvc", "repro")
    project.run("chalklab", "run", "-m", "experiment=classification_knn", "model.k=1,2")
    project.run("chalklab", "compare", "flowers.csv", "--target=target", "--out=compared")

    assert not log.exists(), log.read_text()
    watched = log.with_suffix(".watched").read_text()
    for process in ("dvc repro", "stage publish", "chalklab run", "chalklab compare"):
        assert process in watched
    assert {"classification_knn", "k=2", "compare target"} <= {
        run[0] for run in stored_runs(project)
    }


def test_telemetry_is_off_in_the_project_itself(project):
    """The tests switch it off for themselves, which would hide the loss of these settings."""
    config = ConfigParser()
    config.read(project.root / ".dvc" / "config")
    assert dict(config["core"]).items() >= {"analytics": "false", "check_update": "false"}.items()
    assert ENVIRONMENT["MLFLOW_DISABLE_TELEMETRY"] == "true"
    assert ENVIRONMENT["MLFLOW_MODEL_CATALOG_URI"] == ""


def test_the_probe_notices_a_connection(project, log):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        connect = f"import socket; socket.socket().connect_ex(({host!r}, {port}))"
        look_up = f"import socket; socket.getaddrinfo({host!r}, {port})"
        for code in (connect, look_up):
            project.run("python", "-c", f"try: {code}\nexcept ConnectionRefusedError: pass")
    events = [line.split()[0] for line in log.read_text().splitlines()]
    assert events == ["socket.connect", "socket.getaddrinfo"]
