"""The lecture book: the pipeline's findings, set into the templates in templates/book/."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chalklab.evaluation.claims import STATUSES
from chalklab.evaluation.metrics import ROWS_TITLES, TITLES
from chalklab.report.math_font import math_font_address
from chalklab.report.pages import render

# A setting worth varying, for the command under each figure.
_WORTH_VARYING = {
    "knn": "model.k=1,3,5",
    "knn_regression": "model.k=1,3,5",
    "logistic": "model.l2=0.01,0.1,1",
    "least_squares": "model.l2=0.1,1,10",
    "linear": "model.degree=1,2,4",
    "text_naive_bayes": "model.alpha=0.01,0.1,1",
    "kernel": "model.bandwidth=0.1,0.3,1",
    "spline": "model.penalty=0.001,0.01,0.1",
    "naive_bayes": "model=naive_bayes,logistic,knn",
}


@dataclass
class Book:
    """Everything that the templates can show."""

    titles: Mapping[str, str]  # of the lectures in the pipeline, by chapter
    findings: Mapping[str, Mapping[str, Any]]  # by chapter, then by item
    runs: Mapping[str, Mapping[str, Any]]  # each run's result, with its `flat` settings
    claims: list[dict[str, Any]]
    comparisons: Mapping[str, Any]
    figure_folder: Path
    errata: list[dict[str, Any]] = field(default_factory=list)  # gathered as the chapters render

    def html(self) -> str:
        return render("book/book.html", book=self, metric_titles=TITLES, rows_titles=ROWS_TITLES)

    @property
    def math_font(self) -> str:
        return math_font_address()

    @property
    def tally(self) -> dict[str, int]:
        counts = Counter(claim["status"] for claim in self.claims)
        return {status: counts[status] for status in STATUSES}

    @property
    def unchecked_reasons(self) -> Counter[str]:
        return Counter(each["reason"] for each in self.claims if each["status"] == "not checked")

    @property
    def datasets(self) -> dict[str, list[str]]:
        """The names of the datasets, by origin."""
        origins = {run["settings"]["data_name"]: run["origin"] for run in self.runs.values()}
        return {
            origin: [name for name in origins if origins[name] == origin]
            for origin in origins.values()
        }

    @property
    def other_runs(self) -> list[str]:
        """The runs that no lecture shows: a user's own, or those whose items were left out."""
        return [name for name, run in self.runs.items() if not run["in_lecture"]]

    def figure(self, chapter: str, name: str) -> dict[str, Any]:
        """Return a lecture's figure: its `svg`, `alt`, `runs` and `source`."""
        for item in self.findings[chapter].values():
            if name in item.get("figures", {}):
                return {**item["figures"][name], "svg": self.svg(chapter, name)}
        raise KeyError(f"no item of lecture {chapter} made the figure {name}")

    def svg(self, chapter: str, name: str) -> bytes:
        return (self.figure_folder / chapter / f"{name}.svg").read_bytes()

    def config(self, run: str) -> str:
        """Return a run's settings as overrides, one to a line, without those that are unset."""
        settings = self.runs[run]["flat"].items()
        return "\n".join(f"{key}: {value}" for key, value in settings if value not in (None, []))

    def command(self, run: str) -> str:
        settings = self.runs[run]["settings"]
        variant = f" variant={settings['variant']}" if settings["variant"] else ""
        sweep = _WORTH_VARYING.get(settings["model_name"], "seed=0,1,2")
        return f"chalklab run -m experiment={settings['experiment']}{variant} {sweep}"
