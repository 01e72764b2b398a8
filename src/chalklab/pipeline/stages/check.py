"""Compare the published values with the computed ones, for the book and the summary."""

import sys
from typing import Any

from chalklab.authored import Entries
from chalklab.claims.published import Published
from chalklab.claims.statuses import NOT_CHECKED
from chalklab.claims.verdicts import RunSummary, check_claims, judge, summary
from chalklab.evaluation.settings import RunSettings
from chalklab.files import read_json, write_json, write_text
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.lectures import builtins, is_notebook, lecture_of
from chalklab.pipeline.notebook_lectures import notebook_verdicts, notebooks_summary
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import metrics_of
from chalklab.pipeline.results import COMPUTED, run_results, textbook_mismatches
from chalklab.pipeline.rounding import rounded_claim


def main(project: Project) -> None:
    originals = {name: each.original or name for name, each in builtins(project).items()}
    runs = {name: _run_summary(result, originals) for name, result in run_results(project).items()}
    by_chapter: dict[str, list[dict[str, Any]]] = {}
    notebooks: dict[str, list[dict[str, Any]]] = {}
    claims: dict[str, Entries] = {}
    for chapter in Layout.configured(project).chapters:
        if is_notebook(project, chapter):
            by_chapter[chapter] = notebooks[chapter] = notebook_verdicts(project, chapter)
        elif folder := lecture_of(project, chapter):
            published = Published.of(folder)
            for name in sorted(claims.keys() & published.claims.keys()):
                other = claims[name].path.parent.name
                raise published.claims[name].mistake(None, f"the lecture {other} has {name} too.")
            claims |= published.claims
            computed = read_json(project.results / chapter / COMPUTED)
            by_chapter[chapter] = check_claims(published, computed, runs)
    write_json(project.build / "claims.json", by_chapter)
    verdicts = [verdict for found in by_chapter.values() for verdict in found]
    rounded = [rounded_verdict(v, claims[v["id"]]) if v["id"] in claims else v for v in verdicts]
    write_json(project.reports / "claims.json", rounded)

    listed = [each for each in verdicts if each["id"] in claims]
    lines = [summary(listed)] if listed else []
    lines += [f"FAILED {each}" for each in textbook_mismatches(project)]
    lines += notebooks_summary(notebooks) if notebooks else []
    # Never empty, even in a project without lectures: DVC warns of an empty output.
    write_text(project.build / "claims.txt", "\n".join(lines) + "\n")


def _run_summary(result: dict[str, Any], originals: dict[str, str]) -> RunSummary:
    settings = RunSettings.from_plain(result["settings"]).flat()
    missing = originals[settings["data.source.builtin"]] if result["origin"] == "stand-in" else ""
    rows = {f"{part}.rows": found["rows"] for part, found in result["parts"].items()}
    return RunSummary(settings, missing, metrics_of(result) | rows)


def rounded_verdict(verdict: dict[str, Any], claim: Entries) -> dict[str, Any]:
    """Round what was computed, but never so far that it would get another status."""
    ours = {key: verdict[key] for key in ("computed", "interval") if key in verdict}
    for extra in range(sys.float_info.dig):
        rounded: dict[str, Any] = verdict | rounded_claim(ours, claim, extra)
        if verdict["status"] == NOT_CHECKED or judge(claim, rounded)[0] == verdict["status"]:
            return rounded
    return verdict
