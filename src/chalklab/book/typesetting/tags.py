"""The tags of lecture.md. `{% table … %}` calls `Tags.table`, whose `caller` gives the body."""

import ast
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from chalklab.authored import read_text, short_path
from chalklab.book.typesetting.blocks import (
    Block,
    Control,
    FoldBlock,
    FrameBlock,
    Notes,
    OnSlide,
    Row,
    Side,
    Skip,
    SlideMark,
    TableBlock,
    Widget,
)
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.markdown import BlockParser, highlighted, table
from chalklab.book.typesetting.material import Material, Unavailable
from chalklab.book.typesetting.tables import claims_table, confusion_table, scores_table
from chalklab.book.typesetting.values import format_value, needs_grouping
from chalklab.errors import ChalklabError, suggestion
from chalklab.report.markdown import Markdown, restore
from chalklab.report.pages import render_text

Body = Callable[..., str]


class Tags:
    """One for a lecture, so that a macro from its opening works in any section."""

    anchor: str  # of the section that is being filled in
    finding: Mapping[str, Any]  # of the section's item

    def __init__(self, material: Material, markdown: Markdown, say: Language) -> None:
        self.material, self.say = material, say
        self.parser = BlockParser(markdown, material.picture)

    def table(
        self,
        data: Any = None,
        columns: Sequence[Any] | None = None,
        *,
        rows: Sequence[Any] | None = None,
        digits: int = 3,
        mark: Sequence[int] = (),
        caller: Body,
    ) -> Markup:
        """`data` is columns by title, or rows under `columns`. Or else the body has the table."""
        if data is None:
            blocks = self.parser.blocks(caller())
            made = next((each for each in blocks if isinstance(each, TableBlock)), None)
            if made is None:
                raise ChalklabError("the tag table needs data, or a Markdown table inside it.")
            lines = (line for line in caller().split("\n") if not line.lstrip().startswith("|"))
            made.caption = self.parser.inline(" ".join(lines))
        else:
            titles, cells = _cells(data, columns, rows)
            grouped = [needs_grouping(column) for column in zip(*cells, strict=True)]
            written = [
                [self._cell(each, digits, grouped[at]) for at, each in enumerate(row)]
                for row in cells
            ]
            heads = [self._cell(each, digits, needs_grouping(titles)) for each in titles]
            made = table(heads, written, self.parser.inline(caller()))
        made.marked = list(mark)
        if stand_ins := self.finding.get("stand_in"):
            made.caption += " " + self.say("stand_in_for", names=", ".join(stand_ins))
        return self.parser.stash(made)

    def scores(self, runs: str | Sequence[str] | Mapping[str, str], part: str = "") -> Markup:
        names = [runs] if isinstance(runs, str) else runs
        titled = names if isinstance(names, Mapping) else {name: name for name in names}
        results = {restore(title): self.material.run(name) for title, name in titled.items()}
        return self.parser.stash(scores_table(results, _part(part, *results.values()), self.say))

    def confusion(self, run: str, part: str = "", *, title: str = "") -> Markup:
        result = self.material.run(run)
        return self.parser.stash(confusion_table(result, _part(part, result), self.say, title))

    def claims(self, *ids: str) -> Markup:
        known = self.material.claims
        if name := next((each for each in ids if each not in known), None):
            raise ChalklabError(f"there is no claim {name!r}. {suggestion(name, [*known])}")
        return self.parser.stash(claims_table([known[name] for name in ids or known], self.say))

    def slider(
        self, label: str, *, start: Any = None, print: Sequence[Any] = (), caller: Body
    ) -> Markup:
        return self._control(label, start, print, caller(), slider=True)

    def choice(
        self, label: str, *, start: Any = None, print: Sequence[Any] = (), caller: Body
    ) -> Markup:
        return self._control(label, start, print, caller(), slider=False)

    def frame(self, option: Any, *figures: str, caller: Body) -> Markup:
        pictures = [self.material.picture(restore(name)) for name in figures]
        return self.parser.stash(
            FrameBlock(
                restore(format_value(option, self.say)), pictures, self.parser.inline(caller())
            )
        )

    def sides(self, *, caller: Body) -> Markup:
        """Fill in the body twice, with `side` as "lectured" and as "corrected"."""
        if not self.finding.get("lectured"):
            for name in self.finding.get("runs", []):
                if change := self.material.changed_setting(name):
                    raise Unavailable(change)
        halves: list[Block] = [
            Side(self.parser.blocks(caller(side)), side == "corrected")
            for side in ("lectured", "corrected")
        ]
        return self.parser.stash(Row(halves))

    def row(self, *, caller: Body) -> Markup:
        return self.parser.stash(Row(self.parser.blocks(caller())))

    def fold(self, summary: str, *, caller: Body) -> Markup:
        return self.parser.stash(
            FoldBlock(self.parser.blocks(caller()), self.parser.inline(summary))
        )

    def slide(self, title: str = "") -> Markup:
        return self.parser.stash(SlideMark("slide", self.parser.inline(title)))

    def subslide(self, title: str = "") -> Markup:
        return self.parser.stash(SlideMark("subslide", self.parser.inline(title)))

    def fragment(self) -> Markup:
        return self.parser.stash(SlideMark("fragment"))

    def notes(self, *, caller: Body) -> Markup:
        return self.parser.stash(Notes(self.parser.blocks(caller())))

    def skip(self, *, caller: Body) -> Markup:
        return self.parser.stash(Skip(self.parser.blocks(caller())))

    def onslide(self, *, caller: Body) -> Markup:
        return self.parser.stash(OnSlide(self.parser.blocks(caller())))

    def code(self, file: str, name: str = "") -> Markup:
        """Show a file of the lecture's folder, or one class or function, such as `Model.fit`."""
        text = read_text(path := self.material.file(file))
        text = _definition(text, name, path) if name else text
        return self.parser.stash(highlighted(text, path.suffix[1:], short_path(path)))

    def widget(self, file: str) -> Markup:
        """Fill in an HTML template of the lecture's folder with the section's values."""
        html = render_text(self.material.file(file), **self.finding.get("values", {}))
        return self.parser.stash(Widget(Markup(html)))

    def _cell(self, value: Any, digits: int, grouped: bool) -> Markup:
        if isinstance(value, Markup):  # the author's own Markdown, from a macro
            return self.parser.inline(value)
        format_value(value, self.say)  # raises for a mistyped name
        return escape(self.say.number(value, digits, grouped=grouped))

    def _control(
        self, label: str, start: Any, printed: Sequence[Any], body: str, *, slider: bool
    ) -> Markup:
        blocks, caption = self.parser.extract(body)
        frames = [each for each in blocks if isinstance(each, FrameBlock)]
        if not frames or len(frames) < len(blocks):
            raise ChalklabError("a control holds some frames and a caption, and nothing else.")
        options = [frame.option for frame in frames]

        def position(option: Any) -> int:
            if (text := restore(format_value(option, self.say))) not in options:
                raise ChalklabError(f"no frame is called {text!r}. {suggestion(text, options)}")
            return options.index(text)

        wanted = [position(each) for each in printed]
        for at, frame in enumerate(frames):
            frame.printed = at in wanted or not wanted
        name = f"{self.anchor}-control-{len(self.parser.stashed)}"
        first = 0 if start is None else position(start)
        return self.parser.stash(
            Control(name, label, slider, frames, first, self.parser.inline(caption))
        )


def _cells(data: Any, columns: Any, heads: Any) -> tuple[list[Any], list[list[Any]]]:
    """Return the titles and the rows, from columns by title, from records or from rows."""
    rows: list[Any]
    if isinstance(data, Mapping) and all(isinstance(each, list) for each in data.values()):
        if len({len(each) for each in data.values()}) > 1:
            raise ChalklabError("the table's columns differ in length.")
        titles, rows = list(data), list(zip(*data.values(), strict=True))
    elif isinstance(data, Mapping):
        titles, rows = ["", ""], list(data.items())
    elif (rows := list(data)) and isinstance(rows[0], Mapping):
        titles, rows = list(rows[0]), [row.values() for row in rows]
    else:
        titles = []
    titles, cells = list(columns or titles), [list(row) for row in rows]
    if heads is not None:
        cells = [[head, *row] for head, row in zip(heads, cells, strict=True)]
        if cells and len(titles) < len(cells[0]):
            titles.insert(0, "")
    if any(len(row) != len(titles) for row in cells):
        width = len(cells[0])
        raise ChalklabError(f"the table has {len(titles)} titles for rows of {width} cells.")
    return titles, cells


def _part(part: str, *results: Mapping[str, Any]) -> str:
    """Return the rows to score on: by default the test rows, if every run has some."""
    held_out = all("test" in result["parts"] for result in results)
    if part not in ("", "train", "test"):
        raise ChalklabError(f'the rows are "train" or "test", not {part!r}.')
    if part == "test" and not held_out:
        raise Unavailable("it needs its runs to hold out some rows")
    return part or ("test" if held_out else "train")


def _definition(text: str, name: str, path: Path) -> str:
    """Return the source of a class or function, given its dotted name."""
    node: Any = ast.parse(text, path)
    for step in name.split("."):
        inside = {each.name: each for each in node.body if hasattr(each, "decorator_list")}
        if step not in inside:
            raise ChalklabError(f"{path.name} defines no {step}. {suggestion(step, [*inside])}")
        node = inside[step]
    first = min(each.lineno for each in [node, *node.decorator_list])
    return textwrap.dedent("\n".join(text.split("\n")[first - 1 : node.end_lineno]))
