"""The command under a figure changes that figure."""

import html
import json
import re
from collections import defaultdict

import pytest
import yaml

from chalklab.pipeline.config_files import read_yaml, update
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import configure, evaluate, prepare, train

pytestmark = pytest.mark.slow


def drawn(root, letter):
    """Return the marks of each figure, without the titles that might only repeat a setting."""
    lines = (root / f"build/results/{letter}/figures.tsv").read_text("utf-8").splitlines()
    figures = {name: json.loads(text) for name, text in (line.split("\t") for line in lines)}
    return {name: [each["layers"] for each in made["charts"]] for name, made in figures.items()}


@pytest.mark.parametrize("letter", "ABCD")
def test_each_command_changes_its_figures(chapter, new_project, tmp_path, letter):
    built = chapter(letter)
    changes = defaultdict(list)
    for found in built.findings.values():
        for name, figure in found["figures"].items():
            if figure["override"]:
                changes[figure["override"]].append(name)
    shown = re.findall(r"dvc exp run -S \+\+([^<]+)<", built.html)
    assert set(map(html.unescape, shown)) == changes.keys() != set()

    before = drawn(built.root, letter)
    for position, (override, figures) in enumerate(changes.items()):
        sandbox = type(new_project())(built.root).copy(tmp_path / str(position))
        project, (key, _, value) = Project(sandbox.root), override.partition("=")
        params = read_yaml(project.root / "params.yaml")
        update(params, {key: yaml.safe_load(value)})
        sandbox.write("params.yaml", yaml.safe_dump(params))
        configure.main(project)
        layout = read_yaml(project.conf / "pipeline.yaml")
        for dataset in layout["datasets"] if key == "seed" else []:
            prepare.main(project, dataset)
        for experiment in layout["experiments"] if key == "seed" else [key.partition(".")[0]]:
            train.main(project, experiment)
        evaluate.main(project, letter)
        after = drawn(project.root, letter)
        names = [f"{letter}/{name}.svg" for name in figures]
        assert [name for name in names if after.get(name) == before[name]] == [], override
        assert after.keys() & set(names), override
