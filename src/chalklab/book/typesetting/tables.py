"""The tables that need no code of a lecture's own: scores, confusion matrices and claims."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import TableBlock
from chalklab.errors import ChalklabError
from chalklab.evaluation.metrics import ROWS_TITLES, TITLES
from chalklab.report.pages import macros, number

Result = Mapping[str, Any]


def scores_table(results: Mapping[str, Result], part: str) -> TableBlock:
    """Show some runs' scores, by title, and the baseline of the first."""
    first = next(iter(results.values()))
    names = [name for name in first["parts"][part]["baseline"] if name != "balanced_accuracy"]
    found = [(title, each["parts"][part]["scores"]) for title, each in results.items()]
    baseline = "Majority class" if first["task"] == "classification" else "Training mean"
    found.append((baseline, first["parts"][part]["baseline"]))
    caption = f"Scores on the {number(first['parts'][part]['rows'])} {_rows(first, part)}."
    caption += " Precision, recall and F1 are means over the classes." * ("f1" in names)
    rows = [[title, *map(scores.get, names)] for title, scores in found]
    return _table(["Model", *(TITLES[name] for name in names)], rows, caption)


def confusion_table(result: Result, part: str, title: str = "") -> TableBlock:
    if not (found := result["parts"][part]["confusion"]):
        raise ChalklabError("only a classifier has a confusion matrix.")
    labels = [str(label) for label in found["labels"]]
    rows = [[label, *counts] for label, counts in zip(labels, found["counts"], strict=True)]
    caption = (
        f"Confusion matrix{title and f' of {title}'} on the {_rows(result, part)}: a row for each "
        "true class, a column for each predicted one."
    )
    return _table(["True class", *labels], rows, caption)


def claims_table(claims: Sequence[Result]) -> TableBlock:
    cells = macros("book/claim.html")
    row = cells.name, cells.status, cells.published, cells.computed
    rows = [[cell(claim).strip() for cell in row] for claim in claims]
    columns = [Markup(each) for each in ("Claim", "Status", "Published", "Computed")]
    return TableBlock(columns, rows, Markup("Each published value beside ours."), text=[1, 2, 3])


def _rows(result: Result, part: str) -> str:
    return ROWS_TITLES[part] + " of stand-in data" * (result["origin"] == "stand-in")


def _table(columns: list[str], rows: list[list[Any]], caption: str) -> TableBlock:
    cells = [[escape(number(each)) for each in row] for row in rows]
    return TableBlock([*map(escape, columns)], cells, escape(caption))
