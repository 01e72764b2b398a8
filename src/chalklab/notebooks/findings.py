"""The verdict on one cell."""

from dataclasses import dataclass, field
from typing import Any

from chalklab.notebooks.comparing import Mismatch, PassagePair
from chalklab.notebooks.passages import Passage
from chalklab.notebooks.tokens import Token

MAX_LISTED = 100  # differences of one cell in JSON
_MAX_QUOTED = 200  # characters


@dataclass(frozen=True)
class Difference:
    stored: str  # in an output, or in the prose
    today: str
    where: str = ""
    note: str = ""
    passage: str = ""  # the name of a pair of passages; none for prose
    stored_span: tuple[int, int] = (0, 0)
    today_span: tuple[int, int] = (0, 0)
    is_unmatched: bool = False  # of a number in the prose that no stored output has

    @classmethod
    def of(cls, pair: PassagePair, mismatch: Mismatch, note: str = "") -> "Difference":
        old, new = _span(mismatch.stored), _span(mismatch.today)
        where = pair.stored.place(old[0]) if mismatch.stored else pair.today.place(new[0])
        texts = _quoted(pair.stored, old), _quoted(pair.today, new)
        return cls(*texts, where, note, pair.name, old, new)

    def __str__(self) -> str:
        change = f"{self.stored or 'nothing'} → {self.today or 'nothing'}"
        return f"{change} ({self.where})" if self.where else change


@dataclass(frozen=True)
class Finding:
    cell: int | None  # from 1, over all cells; none if it is about the whole notebook
    status: str
    reason: str = ""
    differences: list[Difference] = field(default_factory=list)
    kind: str = ""  # of an error, such as "missing package"
    cause: int | None = None  # the cell that blocks this one, or that defines a name too late
    pairs: list[PassagePair] = field(default_factory=list, repr=False, compare=False)

    def to_plain(self) -> dict[str, Any]:
        differences = [
            {"stored": each.stored, "today": each.today}
            | {key: text for key, text in (("where", each.where), ("note", each.note)) if text}
            for each in self.differences[:MAX_LISTED]
        ]
        more = {"reason": self.reason, "kind": self.kind, "cause": self.cause}
        more = {key: value for key, value in more.items() if value}
        return {"cell": self.cell, "status": self.status, **more, "differences": differences}


def _span(tokens: tuple[Token, ...]) -> tuple[int, int]:
    return (min(t.start for t in tokens), max(t.end for t in tokens)) if tokens else (0, 0)


def _quoted(passage: Passage, span: tuple[int, int]) -> str:
    text = " ".join(passage.text[slice(*span)][: 5 * _MAX_QUOTED].split())
    return text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "…"
