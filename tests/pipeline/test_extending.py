"""The examples of docs/guides/extending.md, followed to the letter."""

import re
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.slow
def test_the_examples_work(new_project):
    project = new_project(experiments=["iris_least_squares"])
    page = (DOCS / "guides/extending.md").read_text("utf-8")
    for block in re.findall(r"```\w+\n(.*?)```", page, re.DOTALL):
        if named := re.search(r"^# (\S+\.(yaml|py))$", block, re.MULTILINE):
            project.write(named.group(1), block)
        else:
            project.replace("conf/pipeline.yaml", "experiments:\n", f"experiments:\n{block}")
    project.replace("conf/pipeline.yaml", "datasets:\n", "datasets:\n- seedlings\n")
    shutil.copy(DOCS / "example/seedlings.csv", project.root / "data/raw")

    project.run("dvc", "repro", "book")
    metrics = project.json("reports/metrics.json")
    for run in ("seedlings_logistic", "seedlings_logistic.quadratic"):
        assert metrics[run]["test"]["rows"] == 50
        assert metrics[run]["test"]["log_loss"] != metrics[run]["test"]["baseline"]["log_loss"]
        assert f'id="run-{run}"' in (project.root / "reports/index.html").read_text("utf-8")
    [command] = re.findall(r"`(chalklab run .*?)`", page)
    assert "50 held-out rows" in project.run(*command.split())
