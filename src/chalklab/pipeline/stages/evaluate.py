"""Score a chapter's runs, and work out the numbers and figures of its lecture.

DVC reruns this stage for a change to any run. What the change does not reach is taken from a cache.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from chalklab.book.findings import figure_json, load_items, mistake_in, run_item, uses_matplotlib
from chalklab.book.grading.grader import TEXTBOOK, check_textbook, exercises_in
from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError
from chalklab.evaluation.run import blaming
from chalklab.figures.runs import pictures_of
from chalklab.figures.theme import Theme
from chalklab.files import (
    digest_of,
    digest_path,
    files_below,
    plain,
    read_json,
    replacing,
    write_json,
    write_text,
)
from chalklab.forks import map_forked, usable_processes
from chalklab.pipeline.challenge_answers import answer_challenge
from chalklab.pipeline.datasets import dataset_in
from chalklab.pipeline.lectures import lecture_of
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import headline
from chalklab.pipeline.results import COMPUTED, FIGURES, FINDINGS, MISMATCHES, RUNS
from chalklab.pipeline.trained import TrainedRuns

Entry = dict[str, Any]  # of the cache: what one run or one item gave, and its `key`
MOST_PROCESSES = 4  # each holds a dataset in memory


def main(project: Project, chapter: str) -> None:
    config = read_json(project.config / "chapters" / f"{chapter}.json")
    trained = TrainedRuns(project, chapter, config["experiments"])
    cache = project.cache / "chapters" / f"{chapter}.json"
    code = digest_path(project.code / "evaluate")
    lecture_code = code + digest_path(project.code / "chapters" / chapter)
    theme = Theme(**read_json(project.config / "theme.json"))
    inputs = digest_of(lecture_code, config, repr(theme), trained.digests)
    textbooks = digest_of(lecture_code, sorted(set(trained.data_digests.values())))
    before = _recall(project, cache, inputs, trained)

    with replacing(project.results / chapter) as folder:
        runs = _score(trained, folder / "answers", code, before["runs"])
        for name, entry in runs.items():
            for file, text in entry["answers"].items():
                write_text(folder / "answers" / name / file, text)
            trained.results[name] = entry["result"] | {"chapter": chapter}
            print(f"{name}: {headline(entry['result'])}", *entry["notes"], sep="\n  ")

        items: dict[str, Entry] = {}
        mismatches = before.get("mismatches", [])
        if lecture := lecture_of(project, chapter):
            if before.get("textbooks") != textbooks:
                mismatches = list(_mismatches(project, lecture))
            write_json(folder / MISMATCHES, mismatches)
            key = lecture_code + (repr(theme) if uses_matplotlib(lecture) else "")
            items = _work_out(lecture, trained, config["seed"], theme, key, before["items"])
        _write(folder, chapter, trained.results, runs, items)
    kept = {"inputs": inputs, "textbooks": textbooks, "runs": runs, "items": items}
    write_text(cache, json.dumps(kept | {"mismatches": mismatches}))
    for experiment in config["experiments"]:
        write_text(project.evaluated(experiment), "")


def _recall(project: Project, cache: Path, inputs: str, trained: TrainedRuns) -> Entry:
    """Return the cache, less what `dvc repro --force` asks to be done again.

    That is all that rests on a run that was trained again, and everything if no input has changed.
    """
    with suppress(OSError, ValueError, KeyError):
        if (found := read_json(cache))["inputs"] != inputs:
            settings = trained.settings.items()
            kept = {name for name, each in settings if project.evaluated(each.experiment).exists()}
            items = found["items"].items()
            return {
                "textbooks": found["textbooks"],
                "mismatches": found["mismatches"],
                "runs": {name: each for name, each in found["runs"].items() if name in kept},
                "items": {n: it for n, it in items if it["asked"] and kept >= set(it["asked"])},
            }
    return {"runs": {}, "items": {}}


def _score(
    trained: TrainedRuns, answers: Path, code: str, before: dict[str, Entry]
) -> dict[str, Entry]:
    keys = {name: digest_of(code, digest) for name, digest in trained.digests.items()}
    stale = [name for name in keys if before.get(name, {}).get("key") != keys[name]]
    processes = min(usable_processes(), MOST_PROCESSES)
    fresh = map_forked(
        lambda at: _evaluate(trained, stale[at], answers / stale[at]), len(stale), processes
    )
    entries = before | dict(zip(stale, fresh, strict=True))
    return {name: entries[name] | {"key": key} for name, key in keys.items()}


def _evaluate(trained: TrainedRuns, name: str, answers: Path) -> Entry:
    run = trained.run(name)
    result = run.result()
    with blaming(name):
        pictures = pictures_of(run, result, name)
    answer_challenge(answers, run.dataset, run.model, run.settings.data.source.label_key)
    alts = {kind: each.alt for kind, each in pictures.items()}
    return {
        "result": plain(result) | {"data_digest": trained.data_digests[name], "pictures": alts},
        "notes": [note for note in result["notes"] if note not in run.dataset.notes],
        "figures": {kind: figure_json(each) for kind, each in pictures.items()},
        "answers": {file: (answers / file).read_bytes().decode() for file in files_below(answers)},
    }


def _mismatches(project: Project, lecture: Path) -> Iterator[str]:
    """Yield where a textbook differs from the library. `check` reports that beside the claims."""

    def dataset(name: str) -> Dataset:
        prepared = project.dataset(name)
        return Dataset.load(prepared) if prepared.exists() else dataset_in(project, name, 0)

    for name, folder in exercises_in([lecture]).items():
        if (folder / TEXTBOOK).exists():
            try:
                cases = check_textbook(folder, dataset, seed=0)
                print(f"The textbook {name} agrees with the library on {cases} cases.")
            except ChalklabError as error:
                yield str(error)


def _work_out(
    lecture: Path,
    trained: TrainedRuns,
    seed: int,
    theme: Theme,
    code: str,
    before: dict[str, Entry],
) -> dict[str, Entry]:
    def key_of(entry: Entry) -> str:
        return digest_of(code, seed, [trained.digests.get(name) for name in entry["asked"]])

    items: dict[str, Entry] = {}
    owners: dict[tuple[str, str], str] = {}
    with load_items(lecture, theme) as functions:
        for name, function in functions.items():
            if (entry := before.get(name)) is None or entry["key"] != key_of(entry):
                entry = run_item(name, function, trained, seed)
            items[name] = entry | {"key": key_of(entry)}
            for made in [(kind, each) for kind in ("figures", "claims") for each in entry[kind]]:
                if owners.setdefault(made, name) != name:
                    raise mistake_in(function, f"{owners[made]} and {name} both give {made[1]}.")
            if reason := entry["finding"].get("left_out"):
                print(f"Left out {name}: {reason}")
    return items


def _write(
    folder: Path, chapter: str, results: Entry, runs: dict[str, Entry], items: dict[str, Entry]
) -> None:
    findings = {name: entry["finding"] for name, entry in items.items()}
    drawn = {name for finding in findings.values() for name in finding.get("runs", [])}
    figures = {f"{chapter}/{k}": v for entry in items.values() for k, v in entry["figures"].items()}
    for name, entry in runs.items():
        for kind, figure in entry["figures"].items():
            figures[f"runs/{name}.{kind}.png"] = figure
            if name not in drawn:  # the book shows these in place of a lecture's own
                figures[f"{chapter}/{name}.{kind}.svg"] = figure
    write_json(folder / RUNS, results, indent=None)
    write_json(folder / FINDINGS, findings, indent=None)
    computed = {key: each for entry in items.values() for key, each in entry["claims"].items()}
    write_json(folder / COMPUTED, computed, indent=None)
    # A line per figure, so that the plot stage can tell what changed without parsing any.
    write_text(folder / FIGURES, "".join(f"{name}\t{figures[name]}\n" for name in sorted(figures)))
