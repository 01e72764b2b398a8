"""What a lecture's prose can draw on: its findings, its runs, its claims and its files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from chalklab.book.typesetting.blocks import Picture, Provenance
from chalklab.claims.published import Published
from chalklab.errors import ChalklabError, suggestion
from chalklab.report.markdown import MarkdownError
from chalklab.report.pages import PICTURE_TYPES, address, svg_address


class Unavailable(BaseException):
    """The current settings rule out a section. Handlers of `Exception` must let it through."""


@dataclass
class Material:
    folder: Path
    findings: Mapping[str, Mapping[str, Any]]  # by item
    results: Mapping[str, Mapping[str, Any]]  # of every run, each with its `flat` settings
    claims: Mapping[str, dict[str, Any]]  # the verdicts, by id
    figures: Path  # the pipeline's folder of pictures
    shown: set[str] = field(default_factory=set)  # the runs that the prose has asked for

    @cached_property
    def published(self) -> Published:
        return Published.of(self.folder)

    def finding(self, name: str) -> Mapping[str, Any]:
        if name not in self.findings:
            hint = suggestion(name, [*self.findings]) if self.findings else ""
            raise ChalklabError(f"results.py has no function {name}(item). {hint}".strip())
        if reason := self.findings[name].get("left_out"):
            raise Unavailable(reason)
        return self.findings[name]

    def run(self, name: str) -> Mapping[str, Any]:
        if name not in self.results and name in self.published.settings:
            raise Unavailable(f"the run {name} is not in the pipeline")
        if name not in self.results:
            raise ChalklabError(f"there is no run {name!r}. {suggestion(name, [*self.results])}")
        self.shown.add(name)
        return self.results[name]

    def changed_setting(self, run: str) -> str:
        return self.published.changed_setting(run, self.results[run]["flat"])

    def file(self, name: str) -> Path:
        path = self.folder / name
        if Path(name).anchor or ".." in Path(name).parts or not path.is_file():
            raise MarkdownError(f"the lecture's folder has no file {name}.", name)
        return path

    def picture(self, name: str) -> Picture:
        """Return a figure of results.py, a run's own, such as `my_run.boundary`, or a file."""
        for finding in self.findings.values():
            if made := finding.get("figures", {}).get(name):
                return self._item_picture(name, made, lectured=finding["lectured"])
        run, _, kind = name.rpartition(".")
        known = [each for finding in self.findings.values() for each in finding.get("figures", [])]
        is_misnamed = run in known and not (self.folder / name).exists()  # "fit.png" for "fit"
        if Path(name).suffix.lower() in PICTURE_TYPES and not is_misnamed:
            return Picture(address(self.file(name)), Path(name).stem, Path(name).name)
        if run in self.results and kind in self.results[run]["pictures"]:
            return run_picture(self.run(run), run, kind, self.figures)
        known += [
            f"{run}.{kind}" for run, each in self.results.items() for kind in each["pictures"]
        ]
        raise MarkdownError(f"there is no figure {name!r}. {suggestion(name, known)}", f"({name})")

    def names(self) -> dict[str, Any]:
        """Return what every section can name: each item's values, `runs` and `claims`."""
        items = {name: _Values(self, name) for name in self.findings}
        claims = {name: {**self.published.claims[name], **it} for name, it in self.claims.items()}
        return items | {"runs": _Runs(self), "claims": claims}

    def _item_picture(self, name: str, made: Mapping[str, Any], *, lectured: bool) -> Picture:
        pinned = self.published.settings if lectured else {}
        configs = {
            run: _listing({**self.results[run]["flat"], **pinned.get(run, {})})
            for run in made["runs"]
        }
        source = f"{made['function']} in {made['file']}"
        provenance = Provenance(configs, source, made["override"], lectured)
        path = self.figures / self.folder.name / f"{name}.svg"
        narrow = path.with_suffix(".narrow.svg")
        stacked = _drawn(narrow) if narrow.exists() else None
        return Picture(_drawn(path), made["alt"], path.name, provenance, stacked)


def run_picture(result: Mapping[str, Any], run: str, kind: str, figures: Path) -> Picture:
    """Return a picture that any run gets. It is an SVG unless results.py has drawn that run."""
    path = figures / result["chapter"] / f"{run}.{kind}.svg"
    path = path if path.exists() else figures / "runs" / f"{run}.{kind}.png"
    provenance = Provenance({run: _listing(result["flat"])}, "pictures_of in chalklab.figures.runs")
    return Picture(_drawn(path), result["pictures"][kind], path.name, provenance)


def _drawn(path: Path) -> Markup:
    """Our own SVG can be shortened, which might harm an author's."""
    return svg_address(path.read_bytes()) if path.suffix == ".svg" else address(path)


def _listing(settings: Mapping[str, Any]) -> str:
    """Return settings one to a line, without those that are unset."""
    return "\n".join(f"{key}: {each}" for key, each in settings.items() if each not in (None, []))


@dataclass
class _Values(Mapping[str, Any]):
    """Another item's values. A section that uses them is left out along with that item."""

    material: Material
    name: str

    def __getitem__(self, key: str) -> Any:
        return self.material.finding(self.name)["values"][key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.material.finding(self.name)["values"])

    def __len__(self) -> int:
        return len(self.material.finding(self.name)["values"])

    def __bool__(self) -> bool:
        return "left_out" not in self.material.findings[self.name]


@dataclass
class _Runs:
    """`runs.NAME.test.accuracy`, `runs.NAME.train.baseline.rmse`, `runs.NAME.settings`."""

    _material: Material

    def __getitem__(self, name: str) -> dict[str, Any]:
        result = self._material.run(name)
        parts = {
            part: found["scores"] | {"rows": found["rows"], "baseline": found["baseline"]}
            for part, found in result["parts"].items()
        }
        return parts | {"settings": result["flat"], "origin": result["origin"]}
