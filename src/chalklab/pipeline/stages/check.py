"""Set the published values beside the computed ones, and fail if any differs."""

from typing import Any

from chalklab.evaluation.claims import FAILED, Evidence, check_claims, published, summary
from chalklab.evaluation.settings import RunSettings
from chalklab.files import remove, write_json, write_text
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import findings, run_results
from chalklab.pipeline.rounding import rounded_claim


def main(project: Project) -> int:
    lectures = findings(project)
    computed = {
        claim: value
        for items in lectures.values()
        for item in items.values()
        for claim, value in item["claims"].items()
    }
    runs = {
        name: Evidence(RunSettings.from_plain(result["settings"]).flat(), result["origin"])
        for name, result in run_results(project).items()
    }
    verdicts = check_claims(computed, runs) if lectures else []
    write_json(project.build / "claims.json", verdicts)
    write_json(project.reports / "claims.json", [*map(_rounded, verdicts)])
    table = summary(verdicts) if verdicts else "No lecture is in the pipeline: nothing to check."
    if any(verdict["status"] == FAILED for verdict in verdicts):
        remove(project.reports / "index.html")  # it would go on saying that all is well
        print(table)
        return 1
    write_text(project.build / "claims.txt", table + "\n")
    return 0


def _rounded(verdict: dict[str, Any]) -> dict[str, Any]:
    ours = {key: value for key, value in verdict.items() if key != "published"}
    return verdict | dict(rounded_claim(ours, published()[verdict["id"]]))
