"""The wheel, installed outside the checkout, does what the guide says.

With CHALKLAB_CLEAN_INSTALL=1 pip installs its dependencies too, which needs a package index.
Otherwise they are borrowed from this environment.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from chalklab.pipeline.template import current_template

CHECKOUT = Path(__file__).parents[2]
GUIDE = (CHECKOUT / "docs/guides/analyst.md").read_text("utf-8")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Return the `bin` folder of a new environment that has the wheel."""
    folder = tmp_path_factory.mktemp("installation")
    python = folder / "bin/python"
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-compile",
    ]
    if os.environ.get("CHALKLAB_CLEAN_INSTALL"):
        subprocess.run(
            [*install, "-c", CHECKOUT / "requirements.lock", *folder.glob("*.whl")], check=True
        )
    else:
        subprocess.run([*install, "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
        [packages] = folder.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
        (folder / "bin/dvc").write_text(f'#!/bin/sh\nexec "{python}" -m dvc "$@"\n')
        (folder / "bin/dvc").chmod(0o755)
    return folder / "bin"


@pytest.fixture
def user(installed, sandbox):
    sandbox.environment["PATH"] = os.pathsep.join([str(installed), os.defpath])
    sandbox.environment.pop("PYTHONPATH", None)
    sandbox.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # pip has compiled nothing
    where = sandbox.run("python", "-c", "import chalklab; print(chalklab.__file__)")
    assert where.startswith(str(installed.parent))
    return sandbox


def test_the_guides_commands_work(user):
    shutil.copytree(CHECKOUT / "docs/example", user.root, dirs_exist_ok=True)
    output = user.run("sh", "-ec", "".join(re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)))
    user.run("python", "-c", re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[0])

    assert "row identifier: 'Tray'" in output
    assert "WARNING" not in output
    found = user.json("results/metrics.json")
    assert (found["rows"], found["beats_baseline"]) == (200, True)
    assert user.json("trial/reports/comparisons/seedlings/metrics.json") == found
    assert len((user.root / "answers.csv").read_text().splitlines()) == 1 + 4
    assert "To keep the winner" in output


def test_a_new_project_of_the_lectures_runs(user):
    user.run("chalklab", "init", ".")
    shutil.copytree(CHECKOUT / "docs/example", user.root / "docs/example")
    _, *ways_in = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "README.md").read_text("utf-8"), re.S)
    assert "probability_sprouted" in user.run("sh", "-ec", "".join(ways_in))
    assert (user.root / "course/reports/slides.html").is_file()
    output = user.run("dvc", "repro", "evaluate@B")
    assert re.search(r"iris_least_squares: accuracy 0\.\d+ on 50 held-out rows", output)
    for name in current_template(lectures=True):
        assert (user.root / name).read_bytes() == (CHECKOUT / name).read_bytes()


def test_the_tutorial_reproduces_its_source(user):
    page = (CHECKOUT / "docs/guides/tutorial.md").read_text("utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
    start, build = (text for kind, text in blocks if kind == "sh")
    user.run("sh", "-ec", start)
    user.root /= "course"
    for _, text in blocks:
        if named := re.search(r"(?m)^(?:#|<!--) (\S+\.(?:yaml|py|md))\b", text):
            user.write(named[1], text)
    assert dict(blocks)["text"] in user.run("sh", "-ec", build)
    book = (user.root / "reports/index.html").read_text("utf-8")
    assert all(text in book for text in ("<h1>Old results, checked", "3 of 3", "2 mistakes."))

    user.replace("lectures/wine/lecture.md", "A fairer", "A better")
    stages = re.findall(r"Running stage '(.+)':", user.run("dvc", "repro"))
    assert stages == ["fingerprint", "book", "publish"]


def test_every_library_that_the_source_imports_is_a_declared_dependency():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.split(r"[<>=\[]", each)[0] for each in project["dependencies"]}
    imported = set()
    for path in (CHECKOUT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"chalklab"}:
        assert declared & {re.sub("[_.]", "-", name.lower()) for name in providers[module]}, module
