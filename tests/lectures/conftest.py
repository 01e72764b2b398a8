import re
import shutil
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import pytest


def blank_picture(figure, *_):
    """Drawing takes most of a chapter's time, and no test here looks at a picture."""
    return f"<svg>{figure.stamp}</svg>".encode()


@pytest.fixture(scope="session")
def chapter(new_project, run_stages):
    """Build one chapter in this process: `chapter("A", params={...}, raw=folder)`.

    `params` replaces sections of params.yaml, and `raw` is copied to data/raw/. The result has
    `findings` (by item), `runs`, `claims` (by id), `html`, its `prose` and `root`. The chapter as
    it ships is built once for the session.
    """

    def build(letter, params=None, raw=None):
        project = new_project(chapters=[letter])
        project.set_params(params or {})
        if raw is not None:
            shutil.copytree(raw, project.root / "data/raw", dirs_exist_ok=True)
        with patch("chalklab.figures.drawing.draw", blank_picture):
            run_stages(project.root)
        html = (project.root / "reports/index.html").read_text("utf-8")
        return SimpleNamespace(
            findings=project.json(f"build/results/{letter}/findings.json"),
            runs=project.json(f"build/results/{letter}/runs.json"),
            claims={claim["id"]: claim for claim in project.json("reports/claims.json")},
            html=html,
            prose=" ".join(re.sub(r"<[^>]*>", "", re.sub(r"src(set)?='[^']*'", "", html)).split()),
            root=project.root,
        )

    shipped = cache(build)
    return lambda letter, **changes: build(letter, **changes) if changes else shipped(letter)
