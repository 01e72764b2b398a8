"""The command under a figure changes that figure."""

import html
import json
import re
from collections import defaultdict
from shutil import copytree, ignore_patterns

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


def independent_batches(findings):
    """Group the overrides, each with its figures, so that no figure rests on two of one group."""
    figures, rests_on = defaultdict(list), defaultdict(set)
    for found in findings.values():
        for name, figure in found["figures"].items():
            if override := figure["override"]:
                figures[override].append(name)
                rests_on[override] |= {"seed", *(run.partition(".")[0] for run in found["runs"])}

    def interferes(one, other):
        return re.split("[.=]", one)[0] in rests_on[other]

    batches = []
    for override, names in figures.items():
        for batch in batches:
            if not any(interferes(override, each) or interferes(each, override) for each in batch):
                batch[override] = names
                break
        else:
            batches.append({override: names})
    return batches


@pytest.mark.parametrize("letter", "ABCD")
def test_each_command_changes_its_figures(shipped, chapter, new_project, letter):
    built = chapter(letter)
    batches = independent_batches(built.findings)
    shown = re.findall(r"dvc exp run -S \+\+([^<]+)<", built.body)
    assert set(map(html.unescape, shown)) == set().union(*batches) != set()

    before = drawn(built.root, letter)
    for batch in batches:
        sandbox = new_project(chapters=[letter])
        project = Project(sandbox.root)
        copytree(shipped.root / "build", project.build, ignore=ignore_patterns("*.svg"))
        changes = dict(override.split("=") for override in batch)
        params = read_yaml(project.root / "params.yaml")
        update(params, {key: yaml.safe_load(value) for key, value in changes.items()})
        sandbox.write("params.yaml", yaml.safe_dump(params))
        configure.main(project)
        layout = read_yaml(project.conf / "pipeline.yaml")
        experiments = [key.partition(".")[0] for key in changes]
        for dataset in layout["datasets"] if "seed" in changes else []:
            prepare.main(project, dataset)
        for experiment in layout["experiments"] if "seed" in changes else experiments:
            train.main(project, experiment)
        evaluate.main(project, letter)
        after = drawn(project.root, letter)
        for override, figures in batch.items():
            names = [f"{letter}/{name}.svg" for name in figures]
            assert [name for name in names if after.get(name) == before[name]] == [], override
            assert after.keys() & set(names), override
