"""The tables that need no code of a lecture's own: scores, confusion matrices and claims."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import TableBlock
from chalklab.book.typesetting.language import Language
from chalklab.errors import ChalklabError
from chalklab.report.pages import macros

Result = Mapping[str, Any]


def scores_table(results: Mapping[str, Result], part: str, say: Language) -> TableBlock:
    """Show some runs' scores, by title, and the baseline of the first."""
    first = next(iter(results.values()))
    names = [name for name in first["parts"][part]["baseline"] if name != "balanced_accuracy"]
    found = [(title, each["parts"][part]["scores"]) for title, each in results.items()]
    found.append((say(f"baseline_{first['task']}"), first["parts"][part]["baseline"]))
    caption = [say(f"scores_{part}", first["parts"][part]["rows"]), *_stand_in(first, say)]
    if "f1" in names:
        caption.append(say("means_over_classes"))
    titles = [say(f"metric_{n}") if f"metric_{n}" in say.messages else n for n in names]
    rows = [[title, *map(scores.get, names)] for title, scores in found]
    return _table([say("model"), *titles], rows, caption, say)


def confusion_table(result: Result, part: str, say: Language, title: str = "") -> TableBlock:
    if not (found := result["parts"][part]["confusion"]):
        raise ChalklabError("only a classifier has a confusion matrix.")
    labels = [str(label) for label in found["labels"]]
    rows = [[label, *counts] for label, counts in zip(labels, found["counts"], strict=True)]
    matrix = say("confusion_of", title=title) if title else say("confusion")
    caption = [say(f"confusion_{part}", matrix=matrix), *_stand_in(result, say)]
    return _table([say("true_class"), *labels], rows, caption, say)


def claims_table(claims: Sequence[Result], say: Language) -> TableBlock:
    cells = macros("book/claim.html")
    row = cells.name, cells.status, cells.published, cells.computed
    rows = [[cell(claim, say).strip() for cell in row] for claim in claims]
    columns = [say(key) for key in ("claim", "status", "published", "computed")]
    return TableBlock(columns, rows, say("claims_caption"), text=[1, 2, 3])


def _stand_in(result: Result, say: Language) -> list[Markup]:
    is_stand_in = result["origin"] == "stand-in"
    return [say("stand_in_for", names=result["settings"]["data_name"])] if is_stand_in else []


def _table(
    columns: list[str], rows: list[list[Any]], caption: list[Markup], say: Language
) -> TableBlock:
    cells = [[escape(head), *(escape(say.number(each)) for each in row)] for head, *row in rows]
    return TableBlock([*map(escape, columns)], cells, Markup(" ").join(caption))
