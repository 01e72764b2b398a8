"""Score a chapter's runs, and work out the numbers and figures of its lecture."""

import json
from functools import cache
from importlib import import_module
from typing import Any

from chalklab.data.corpora.gonito import answer_challenge
from chalklab.data.dataset import Dataset
from chalklab.evaluation.run import Run, blaming
from chalklab.evaluation.settings import RunSettings
from chalklab.figures.chart import Figure
from chalklab.figures.runs import pictures_of
from chalklab.files import read_json, replacing, write_json, write_text
from chalklab.lectures import LECTURES
from chalklab.lectures.item import work_out
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import headline
from chalklab.pipeline.results import FIGURES, FINDINGS, RUNS


def main(project: Project, chapter: str) -> None:
    config = read_json(project.config / "chapters" / f"{chapter}.json")
    dataset = cache(lambda name: Dataset.load(project.dataset(name)))
    runs: dict[str, Run] = {}
    results: dict[str, Any] = {}
    figures: dict[str, Figure] = {}
    with replacing(project.results / chapter) as folder:
        for experiment in config["experiments"]:
            models = project.models(chapter, experiment)
            trained = read_json(models / "trained.json")
            for settings in map(RunSettings.from_plain, trained["runs"]):
                name = settings.name
                run = Run.fit(settings, dataset(settings.data_name), models / f"{name}.chalk")
                result = run.result()
                with blaming(name):
                    pictures = pictures_of(run, result, name)
                key = settings.data.source.label_key
                answer_challenge(folder / "answers" / name, run.dataset, run.model, key)
                figures |= {f"runs/{name}.{kind}.png": each for kind, each in pictures.items()}
                runs[name] = run
                results[name] = result | {
                    "chapter": chapter,
                    "data_digest": trained["data_digest"],
                    "pictures": {kind: each.alt for kind, each in pictures.items()},
                }
                notes = [note for note in result["notes"] if note not in run.dataset.notes]
                print(f"{name}: {headline(result)}", *notes, sep="\n  ")

        findings: dict[str, Any] = {}
        if chapter in LECTURES:
            items = import_module(LECTURES[chapter][0]).ITEMS
            findings, drawn = work_out(items, runs, results, config["seed"])
            figures |= {f"{chapter}/{name}.svg": figure for name, figure in drawn.items()}
        for name, finding in findings.items():
            if "left_out" in finding:
                print(f"Left out {name}: {finding['left_out']}")
        shown = {name for finding in findings.values() for name in finding.get("runs", [])}
        for name, result in results.items():
            result["in_lecture"] = name in shown
            # The book gives any other run a section of its own.
            for kind in [] if name in shown else result["pictures"]:
                figures[f"{chapter}/{name}.{kind}.svg"] = figures[f"runs/{name}.{kind}.png"]

        write_json(folder / RUNS, results)
        write_json(folder / FINDINGS, findings)
        write_text(folder / FIGURES, "".join(_line(*pair) for pair in sorted(figures.items())))


def _line(name: str, figure: Figure) -> str:
    """A line per figure, so that the plot stage can tell what changed without parsing any."""
    return f"{name}\t{json.dumps(figure.to_plain(), default=lambda array: array.tolist())}\n"
