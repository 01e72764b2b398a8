import shutil
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def chapter(new_project, run_stages):
    """Build one chapter in this process: `chapter("A", params={...}, raw=folder)`.

    `params` replaces sections of params.yaml, and `raw` is copied to data/raw/. The result has
    `findings` (by item), `runs`, `claims` (by id), `html` and `root`.
    """

    def build(letter, params=None, raw=None):
        project = new_project(chapters=[letter])
        project.set_params(params or {})
        if raw is not None:
            shutil.copytree(raw, project.root / "data/raw", dirs_exist_ok=True)
        run_stages(project.root)
        return SimpleNamespace(
            findings=project.json(f"build/results/{letter}/findings.json"),
            runs=project.json(f"build/results/{letter}/runs.json"),
            claims={claim["id"]: claim for claim in project.json("reports/claims.json")},
            html=(project.root / "reports/index.html").read_text("utf-8"),
            root=project.root,
        )

    return build
