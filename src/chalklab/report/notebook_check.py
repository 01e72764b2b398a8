"""The report on checked notebooks: each difference in its place.

No stored HTML reaches the page. Outputs are shown as the text and the table cells that were
compared, and figures as images, in which nothing can run.
"""

import base64
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import eq
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from chalklab.claims.statuses import BLOCKED, ERROR, FAILING, REPRODUCED
from chalklab.notebooks.checking import CheckedNotebook
from chalklab.notebooks.findings import Difference, Finding
from chalklab.notebooks.passages import Passage, pictures
from chalklab.notebooks.reading import Output
from chalklab.notebooks.runs import error_of
from chalklab.report.notebook_summary import headline, tally
from chalklab.report.pages import render

WHOLE_LINES = 40  # a longer output is cut to the lines around its differences
CONTEXT_LINES = 3
MAX_LINES = 200
LONGEST_LINE = 2_000
MAX_FIGURES = 24  # of one cell
_SOFT_BREAK = re.compile(r"(?<!\n)\n(?=[\w`$(])")  # within a paragraph of Markdown


class Highlight(NamedTuple):
    start: int
    differs_from: int
    end: int


def check_page(notebooks: Sequence[CheckedNotebook]) -> str:
    return render(
        "notebook_check.html",
        notebooks=[(each, list(_cards(each))) for each in notebooks],
        headline=headline(notebooks),
        tally=tally,
        failing=FAILING,
    )


def _cards(checked: CheckedNotebook) -> Iterator[dict[str, Any]]:
    """Yield what the page shows of each cell, but for those that reproduce and draw nothing."""
    findings = {each.cell: each for each in checked.findings}
    cells = zip(checked.stored.get("cells", []), checked.executed.get("cells", []), strict=True)
    heading = ""
    for number, (cell, executed) in enumerate(cells, 1):
        is_prose, finding = cell["cell_type"] == "markdown", findings.get(number)
        if is_prose:
            heading = next(reversed(re.findall(r"(?m)^#+ +(.+)", cell["source"])), heading)
        stored, today = cell.get("outputs", []), executed.get("outputs", [])
        figures = [_addresses(stored), _addresses(today)]
        if not finding or (finding.status == REPRODUCED and not any(figures)):
            continue
        marks = [_highlights(each)[0] for each in finding.differences if is_prose]
        error = error_of(today) if finding.status == ERROR else None
        source = _SOFT_BREAK.sub(" ", cell["source"]) if is_prose else cell["source"]
        yield {
            "finding": finding,
            "heading": heading.strip("#*_ "),
            "is_prose": is_prose,
            "source": _shown(Passage(source), marks),
            "outputs": [] if finding.status == REPRODUCED else list(_outputs(finding)),
            "figures": figures if finding.status not in (ERROR, BLOCKED) else [[], []],
            "traceback": "\n".join(error["traceback"])[-10_000:] if error else "",
        }


def _outputs(finding: Finding) -> Iterator[list[Markup]]:
    for pair in finding.pairs:
        marks = [_highlights(each) for each in finding.differences if each.passage == pair.name]
        if marks or not finding.differences:
            sides = enumerate([pair.stored, pair.today])
            yield [_shown(passage, [each[side] for each in marks]) for side, passage in sides]


def _highlights(difference: Difference) -> list[Highlight]:
    """Two numbers are marked from the first digit in which they differ."""
    texts = [difference.stored, difference.today]
    are_numbers = all(re.fullmatch(r"[-+−]?[\d.]+%?", each) for each in texts)
    is_aligned = are_numbers and len({len(each.partition(".")[0]) for each in texts}) == 1
    same = sum(takewhile(bool, map(eq, *texts))) if is_aligned else 0
    spans = difference.stored_span, difference.today_span
    return [Highlight(start, min(start + same, end), end) for start, end in spans]


def _shown(passage: Passage, marks: list[Highlight]) -> Markup:
    lines = list(_excerpt(passage, [each for each in marks if each.end > each.start]))
    if not passage.is_table:
        return Markup("<pre>{}</pre>").format(Markup("\n").join(line for _, line in lines))
    html = []
    for in_table, group in groupby(lines, lambda each: "\t" in each[1] or each[1] == "⋮"):
        rows = [
            _row(line, "th" if at < passage.header_lines else "td", in_table) for at, line in group
        ]
        html.append(f"<table>{''.join(rows)}</table>" if in_table else "".join(rows))
    return Markup(f'<div class="scroll">{"".join(html)}</div>')


def _row(line: Markup, tag: str, in_table: bool) -> str:
    if not in_table:
        return f"<p>{line}</p>"
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in line.split("\t")) + "</tr>"


def _excerpt(passage: Passage, marks: list[Highlight]) -> Iterator[tuple[int, Markup]]:
    """Yield numbered lines, escaped and marked, with dots for those that are left out."""
    lines = list(re.finditer(r"(?m)^.*", passage.text.rstrip()))
    starts = [line.start() for line in lines]
    on_line: dict[int, list[Highlight]] = {}
    for mark in marks:
        for at in range(bisect_right(starts, mark.start) - 1, bisect_left(starts, mark.end)):
            on_line.setdefault(at, []).append(mark)
    wanted = set(range(WHOLE_LINES))
    if on_line and len(lines) > WHOLE_LINES:
        around = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
        wanted = {*range(passage.header_lines), *(at + step for at in on_line for step in around)}
    last = -1
    for at in sorted(each for each in wanted if 0 <= each < len(lines))[:MAX_LINES]:
        if at > last + 1:
            yield at, Markup("⋮")
        yield at, _marked(passage.text, *lines[at].span(), on_line.get(at, []))
        last = at
    if last < len(lines) - 1:
        yield len(lines), Markup("⋮")


def _marked(text: str, start: int, end: int, marks: list[Highlight]) -> Markup:
    def plain(part: str) -> Markup:
        half = LONGEST_LINE // 2
        return escape(part if len(part) <= LONGEST_LINE else f"{part[:half]} ⋯ {part[-half:]}")

    html = []
    for mark in sorted(marks):
        first, middle, last = (min(max(at, start), end) for at in mark)
        marked = f"<mark>{plain(text[first:middle])}<b>{plain(text[middle:last])}</b></mark>"
        html += [plain(text[start:first]), marked.replace("\t", "</b></mark>\t<mark><b>")]
        start = last
    return Markup("".join([*html, plain(text[start:end])]))


def _addresses(outputs: list[Output]) -> list[str]:
    found = []
    for kind, content in pictures(outputs)[:MAX_FIGURES]:
        encoded = base64.b64encode(content.encode()).decode() if "svg" in kind else content
        found.append(f"data:{kind};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', encoded)}")
    return found
