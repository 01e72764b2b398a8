"""A cell's outputs as passages of text, in which an HTML table has tabs between its cells."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from html.parser import HTMLParser
from itertools import dropwhile, takewhile

from chalklab.notebooks.reading import Output
from chalklab.notebooks.tokens import has_content
from chalklab.notebooks.volatile import WIDGET

PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")


@dataclass(frozen=True)
class Passage:
    text: str = ""
    is_table: bool = False
    header_lines: int = 0

    def place(self, offset: int) -> str:
        """Say where a character is: by its row and column in a table, or else by its line."""
        line = self.text.count("\n", 0, offset)
        start = self.text.rfind("\n", 0, offset) + 1
        cells = self.text[start:].partition("\n")[0].split("\t")
        if not self.is_table or len(cells) == 1:
            return f"line {line + 1}" if "\n" in self.text.strip() else ""
        column = self.text.count("\t", start, offset)
        if line < self.header_lines:
            return "the header"
        row = cells[0] if column and cells[0] else line - self.header_lines + 1
        return f"row {row}, column {self._title(column) or column + 1}"

    def labels(self, start: int, end: int) -> list[str]:
        """Return what may name a value: the text before it, and its column's title."""
        line_start = self.text.rfind("\n", 0, start) + 1
        before = self.text[max(line_start, start - 40) : start]
        if self.is_table:
            return [before, self._title(self.text.count("\t", line_start, start))]
        # In plain text, a title ends where the values under it do.
        above = self.text[max(line_start - 5000, 0) : line_start].split("\n")
        width = end - line_start
        ending = (each for each in above if re.fullmatch(r"\S ?", each[width - 1 : width + 1]))
        return [before, *(each[:width] for each in ending)]

    def _title(self, column: int) -> str:
        header = self.text.split("\n", self.header_lines)[: self.header_lines]
        titles = [row.split("\t")[column : column + 1] for row in header]
        return " ".join(each[0] for each in titles if each and each[0])


def stream(outputs: list[Output], name: str) -> str:
    streams = (each for each in outputs if each["output_type"] == "stream")
    return _unwrapped("".join(each["text"] for each in streams if each["name"] == name))


def pictures(outputs: list[Output]) -> list[tuple[str, str]]:
    """Return the type and the content of each figure."""
    bundles = [each["data"] for each in outputs if "data" in each]
    kinds = [next((kind for kind in PICTURES if kind in data), None) for data in bundles]
    return [(kind, data[kind]) for kind, data in zip(kinds, bundles, strict=True) if kind]


def displayed(outputs: list[Output]) -> list[dict[str, Passage]]:
    """Return the forms of each displayed value or error that has any text, the best form first."""
    found = []
    for output in outputs:
        if output["output_type"] == "error":
            found.append({"error": Passage(f"{output['ename']}: {output['evalue']}")})
        elif "data" in output and WIDGET not in output["data"]:
            forms = _forms(output["data"])
            found.append({name: each for name, each in forms.items() if has_content(each.text)})
    return [forms for forms in found if forms]


def _forms(data: dict[str, str]) -> dict[str, Passage]:
    html = data.get("text/html", "")
    page = Passage() if "sk-container" in html else _from_html(html)  # scikit-learn's diagram
    forms = {"table": page} if page.is_table else {}
    forms["plain"] = Passage(_unwrapped(data.get("text/plain", "")))
    forms |= {kind: Passage(data.get(f"text/{kind}", "")) for kind in ("markdown", "latex")}
    if "application/json" in data:
        forms["json"] = Passage(json.dumps(data["application/json"], indent=1, sort_keys=True))
    return forms if page.is_table else forms | {"html": page}


def _unwrapped(text: str) -> str:
    """Join the parts of a DataFrame that pandas wrapped at the display's width."""
    blocks: list[list[str]] = []
    for lines in (block.split("\n") for block in text.split("\n\n")):
        left = [*dropwhile(lambda line: not line.endswith("  \\"), blocks[-1])] if blocks else []
        if 1 < (height := len(left)) <= len(lines):
            blocks[-1][-height:] = _side_by_side(left, lines[:height]) + lines[height:]
        else:
            blocks.append(lines)
    return "\n\n".join(map("\n".join, blocks))


def _side_by_side(left: list[str], right: list[str]) -> list[str]:
    """Both parts begin with the rows' labels, which are kept once."""
    pairs = list(zip(left, right, strict=True))
    widths = range(1, min(map(len, right)))
    shared = takewhile(lambda width: all(a[:width] == b[:width] for a, b in pairs), widths)
    labels = max((at for at in shared if all(each[at - 1] == " " for each in right)), default=0)
    return [a.removesuffix("\\") + " " + b[labels:] for a, b in pairs]


@lru_cache(maxsize=256)
def _from_html(html: str) -> Passage:
    reader = _HtmlReader()
    reader.feed(html)
    reader.close()
    rows = [[" ".join(cell.split()) for cell in row] for row in reader.rows]
    lines = ["\t".join(row) for row in rows if any(row)]
    header = sum(map(any, rows[: reader.header_rows]))
    return Passage("\n".join(lines), "\t" in "".join(lines), header)


class _HtmlReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = [[""]]
        self.header_rows = 0
        self._covered: dict[int, int] = {}  # by column: how many more rows a cell spans
        self._padding = 0
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden = tag in ("style", "script")
        if tag == "tr":
            self._covered = {column: n - 1 for column, n in self._covered.items() if n > 1}
            self._padding = 0
            self.rows.append([])
        elif tag in ("td", "th"):
            row = self.rows[-1]
            row += [""] * self._padding
            while len(row) in self._covered:
                row.append("")
            across, down = (_span(dict(attrs).get(each)) for each in ("colspan", "rowspan"))
            self._covered[len(row)], self._padding = down, across - 1
            row.append("")
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag == "thead" and not self.header_rows:
            self.header_rows = len(self.rows)
        if (
            re.fullmatch(r"table|caption|h\d|p|div|li|pre", tag) and len(self.rows[-1]) < 2
        ) or tag == "table":
            self.rows.append([""])

    def handle_data(self, data: str) -> None:
        if self.rows[-1] and not self._hidden:
            self.rows[-1][-1] += data


def _span(value: str | None) -> int:
    return int(value) if value and re.fullmatch(r"[1-9][0-9]{0,2}", value) else 1
