import atexit
import gc
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, STDOUT
from unittest import mock

import pytest
import yaml

from chalklab.cli import init
from chalklab.pipeline.project import Project

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", DVC_NO_ANALYTICS="1"
)
# Idle native threads would spin on the core that another worker needs.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("MLFLOW_EXPERIMENT_NAME", None)

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
STARTING = os.environ | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
}
READ_AFTER_START = {"DVC_SITE_CACHE_DIR", "MLFLOW_TRACKING_URI", "PYTHONPATH"}


@pytest.fixture(autouse=True)
def own_environment():
    """Commands and MLflow both set variables."""
    with mock.patch.dict(os.environ):
        yield
        if mlflow := sys.modules.get("mlflow"):
            mlflow.set_tracking_uri(None)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party data that is kept beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the third-party data in ../shared/data")
    return SHARED_DATA


def pytest_collection_modifyitems(items):
    """Start with the files whose tests are mostly slow, so that the workers finish together."""
    tests = Counter(item.path for item in items)
    slow = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow[item.path] / tests[item.path])


def pytest_collection_finish():
    """Spare the garbage collector its passes over the libraries."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, a skip hides a test that did not run: fail it."""
    report = yield
    if report.skipped and os.environ.get("CHALKLAB_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped where no test may skip: {report.longrepr}"
    return report


@cache
def preloaded():
    """Start preloaded.py, and return the folder of its commands."""
    folder = tempfile.TemporaryDirectory()
    command = [sys.executable, Path(__file__).with_name("preloaded.py"), folder.name]
    environment = {key: value for key, value in STARTING.items() if key != "PYTHONPATH"}
    server = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, env=environment)
    assert server.stdout.readline() == b"ready\n", server.communicate()[0].decode()
    atexit.register(lambda: (server.communicate(), folder.cleanup()))
    return folder.name


class Sandbox:
    """A project in a temporary folder, driven as a user would drive it."""

    def __init__(self, root):
        self.root = root
        self.environment = STARTING | {"DVC_SITE_CACHE_DIR": str(root.parent / "dvc-site")}

    def run(self, *command, status=0, fork=True, **environment):
        """Run a command and return all that it printed. `status=None` accepts any.

        With `fork` it starts from preloaded.py, unless a variable might matter at start-up.
        """
        environment = self.environment | environment
        changed = {name for name, _ in environment.items() - STARTING.items()}
        if fork and changed <= READ_AFTER_START:
            environment["PATH"] = os.pathsep.join([preloaded(), environment["PATH"]])
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.root,
            env=environment,
            stdout=PIPE,
            stderr=STDOUT,
            text=True,
            timeout=600,
        )
        assert status in (None, done.returncode), done.stdout
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        twin = Sandbox(root)
        twin.environment = self.environment | {"DVC_SITE_CACHE_DIR": str(root.parent / "dvc-site")}
        return twin

    def json(self, name):
        return json.loads((self.root / name).read_bytes())

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def replace(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def update_yaml(self, name, changes):
        content = yaml.safe_load((self.root / name).read_bytes()) | changes
        self.write(name, yaml.safe_dump(content, sort_keys=False))

    def set_params(self, sections):
        self.update_yaml("params.yaml", sections)

    def commit(self):
        self.run("git", "config", "user.name", "test")
        self.run("git", "config", "user.email", "test@localhost")
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Test")


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Make a project of the lectures, cut down to some `chapters`, or to some `experiments`.

    The latter go into a chapter of their own with no lecture, which is far quicker to run.
    The labs each start a kernel, so they run only if asked for.
    """

    def make(chapters=None, experiments=None, labs=False):
        root = tmp_path_factory.mktemp("project") / "project"
        init.main(root, data=None)
        project = Sandbox(root)
        places = yaml.safe_load((root / "conf/pipeline.yaml").read_bytes())["experiments"]
        if chapters is not None:
            places = {name: place for name, place in places.items() if place["chapter"] in chapters}
        if experiments is not None:
            places = {name: places[name] | {"chapter": "mine"} for name in experiments}
        used = {
            f"{kind}s": list(dict.fromkeys(place[kind] for place in places.values()))
            for kind in ("dataset", "chapter")
        }
        used["chapters"] += [f"lab-{name}" for name in used["chapters"] if labs]
        project.update_yaml("conf/pipeline.yaml", used | {"experiments": places})
        return project

    return make


@pytest.fixture(scope="session")
def run_stages():
    """Call the stages up to the book in this process, which saves DVC's and Python's start-up."""

    def run(root):
        project = Project(root)
        layout = yaml.safe_load((root / "conf/pipeline.yaml").read_bytes())
        items = {"prepare": "datasets", "train": "experiments", "evaluate": "chapters"}
        for name in ["fingerprint", "configure", *items, "plot", "check", "book"]:
            stage = import_module(f"chalklab.pipeline.stages.{name}")
            for item in [[each] for each in layout[items[name]]] if name in items else [[]]:
                stage.main(project, *item)
        assert "FAILED" not in (root / "build/claims.txt").read_text("utf-8")

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, with its own traffic switched off."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--no-first-run", *(f"--disable-{x}" for x in quiet)]
        )


@pytest.fixture
def sandbox(tmp_path):
    """An empty folder to run commands in."""
    (tmp_path / "work").mkdir()
    return Sandbox(tmp_path / "work")


@pytest.fixture
def port():
    """A loopback port that is the test's own. It refuses connections until something listens."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def mlflow_server(port):
    """Run `mlflow ui`, `mlflow server` or `mlflow models serve` on `port`, in a project's root."""

    @contextmanager
    def serve(project, *command):
        server = subprocess.Popen(
            ["mlflow", *command, "--host=127.0.0.1", f"--port={port}", "--workers=1"],
            cwd=project.root,
            env=project.environment | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + 180
            while not listens(port):
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serve


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
