import fcntl
import os
import re
import shutil
from types import SimpleNamespace
from unittest.mock import patch

import pytest


@pytest.fixture(scope="session")
def shipped(new_project, run_stages, tmp_path_factory):
    """The four lectures on the embedded data, built once for all workers. Change only copies."""
    temporary = tmp_path_factory.getbasetemp()
    root = (temporary.parent if "PYTEST_XDIST_WORKER" in os.environ else temporary) / "lectures"
    project = new_project()
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            run_stages(project.root)
            project.root.rename(root)
    return type(project)(root)


@pytest.fixture(scope="session")
def chapter(shipped, new_project, run_stages):
    """Return a built chapter: `chapter("A")`, or `chapter("A", params={...}, raw=folder)`.

    `params` replaces sections of params.yaml, and `raw` is copied to data/raw/. The result has
    `findings` (by item), `runs`, `claims` (by id), the book's `html`, the chapter's own HTML as
    `body`, its `prose`, and `root`.
    """

    def changed(letter, params=None, raw=None):
        project = new_project(chapters=[letter])
        project.set_params(params or {})
        if raw is not None:
            shutil.copytree(raw, project.root / "data/raw", dirs_exist_ok=True)
        # No test looks at these pictures.
        with patch("chalklab.figures.drawing.draw", lambda *_: b"<svg/>"):
            run_stages(project.root)
        return project

    def build(letter, **changes):
        project = changed(letter, **changes) if changes else shipped
        html = (project.root / "reports/index.html").read_text("utf-8")
        own = rf'<section id="(?:lecture-{letter}|{letter}-[^"]*)".*?(?=<section|</main>)'
        body = " ".join(re.findall(own, html, re.DOTALL))
        ids = {claim["id"] for claim in project.json("build/claims.json")[letter]}
        return SimpleNamespace(
            findings=project.json(f"build/results/{letter}/findings.json"),
            runs=project.json(f"build/results/{letter}/runs.json"),
            claims={c["id"]: c for c in project.json("reports/claims.json") if c["id"] in ids},
            html=html,
            body=body,
            prose=" ".join(re.sub(r"<[^>]*>", "", re.sub(r"src(set)?='[^']*'", "", body)).split()),
            root=project.root,
        )

    return build
