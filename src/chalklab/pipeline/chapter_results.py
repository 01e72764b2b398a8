"""Score a chapter's runs, and compute the numbers and figures of its lecture."""

from pathlib import Path
from typing import Any

from chalklab.book.findings import figure_json, run_items
from chalklab.evaluation.run import blaming
from chalklab.figures.runs import pictures_of
from chalklab.figures.theme import Theme
from chalklab.files import plain, write_json, write_text
from chalklab.pipeline.challenge_answers import answer_challenge
from chalklab.pipeline.exercises import textbook_mismatches
from chalklab.pipeline.lectures import lecture_of
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import headline
from chalklab.pipeline.results import COMPUTED, FIGURES, FINDINGS, MISMATCHES, RUNS
from chalklab.pipeline.trained import TrainedRuns


def write_results(project: Project, name: str, config: dict[str, Any], folder: Path) -> None:
    trained = TrainedRuns(project, name, config["experiments"])
    pictures = {run: _score(trained, run, name, folder / "answers") for run in trained.settings}
    items: dict[str, dict[str, Any]] = {}
    if lecture := lecture_of(project, name):
        write_json(folder / MISMATCHES, list(textbook_mismatches(project, lecture)))
        items = run_items(lecture, trained, config["seed"], Theme(**config["theme"]))
    write_json(folder / RUNS, trained.results, indent=None)
    write_json(folder / FINDINGS, {key: it["finding"] for key, it in items.items()}, indent=None)
    computed = {key: each for item in items.values() for key, each in item["claims"].items()}
    write_json(folder / COMPUTED, computed, indent=None)
    figures = _figures(name, pictures, items)
    # A line per figure, so that the plot stage can tell what changed without parsing any.
    write_text(folder / FIGURES, "".join(f"{key}\t{figures[key]}\n" for key in sorted(figures)))


def _score(trained: TrainedRuns, name: str, chapter: str, answers: Path) -> dict[str, str]:
    """Add a run's result to `trained`, and return its standard figures by kind."""
    run = trained.run(name)
    result = run.result()
    with blaming(name):
        pictures = pictures_of(run, result, name)
    answer_challenge(answers / name, run.dataset, run.model, run.settings.data.source.label_key)
    trained.results[name] = plain(result) | {
        "data_digest": trained.data_digests[name],
        "pictures": {kind: each.alt for kind, each in pictures.items()},
        "chapter": chapter,
    }
    notes = [note for note in result["notes"] if note not in run.dataset.notes]
    print(f"{name}: {headline(trained.results[name])}", *notes, sep="\n  ")
    return {kind: figure_json(each) for kind, each in pictures.items()}


def _figures(
    chapter: str, pictures: dict[str, dict[str, str]], items: dict[str, dict[str, Any]]
) -> dict[str, str]:
    """Return every figure of the chapter, by its path in build/figures/."""
    figures = {f"{chapter}/{k}": v for item in items.values() for k, v in item["figures"].items()}
    in_lecture = {name for item in items.values() for name in item["finding"].get("runs", [])}
    for name, by_kind in pictures.items():
        for kind, figure in by_kind.items():
            figures[f"runs/{name}.{kind}.png"] = figure
            if name not in in_lecture:  # the book shows these in place of a lecture's own
                figures[f"{chapter}/{name}.{kind}.svg"] = figure
    return figures
