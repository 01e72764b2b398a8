"""A few lines for each checked notebook, for the terminal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from chalklab.claims.statuses import BLOCKED, CELL_STATUSES, CHANGED, ERROR, NOT_CHECKED, STALE
from chalklab.data.wording import counted, listed
from chalklab.notebooks.checking import CheckedNotebook

MAX_LINES = 5  # of failures, for each notebook
WIDTH = 200


def check_summary(notebooks: Sequence[CheckedNotebook]) -> str:
    lines = [line for each in notebooks for line in _lines(each)]
    return "\n".join([*map(_printable, lines), "", headline(notebooks)])


def headline(notebooks: Sequence[CheckedNotebook]) -> str:
    failed = sum(not each.passed for each in notebooks)
    unchecked = sum(each.status == NOT_CHECKED for each in notebooks)
    parts = {
        "failed": failed,
        "passed": len(notebooks) - failed - unchecked,
        NOT_CHECKED: unchecked,
    }
    return f"{counted(len(notebooks), 'notebook')}: {tally(parts)}."


def tally(counts: Mapping[str, int]) -> str:
    names = {ERROR: "errors"} if counts.get(ERROR, 0) > 1 else {}
    return ", ".join(f"{n:,} {names.get(status, status)}" for status, n in counts.items() if n)


def _lines(checked: CheckedNotebook) -> Iterator[str]:
    findings = checked.findings
    if len({(each.status, each.reason) for each in findings}) == 1 and (
        findings[0].cell is None or findings[0].status == NOT_CHECKED
    ):
        yield f"{checked.name}: {checked.status}. {findings[0].reason}"
        return
    yield f"{checked.name}: {tally(checked.counts)}"
    blocked = Counter(each.cause for each in findings if each.status == BLOCKED)
    groups = [[each for each in findings if each.status == s] for s in (ERROR, CHANGED, STALE)]
    # Each kind of failure gets a line before any gets its second.
    failures = [each for turn in zip_longest(*groups) for each in turn if each]
    for each in sorted(failures[:MAX_LINES], key=lambda each: CELL_STATUSES.index(each.status)):
        reason = each.reason if len(each.reason) <= WIDTH else each.reason[:WIDTH] + "…"
        blocks = f" (blocks {counted(blocked[each.cell], 'cell')})" if blocked[each.cell] else ""
        yield f"  {each.status:8} cell {each.cell}: {reason}{blocks}"
    if len(failures) > MAX_LINES:
        yield f"  and {len(failures) - MAX_LINES:,} more"
    unmatched = [
        f"{difference.stored} (cell {each.cell})"
        for each in findings
        for difference in each.differences
        if difference.is_unmatched
    ]
    if unmatched:
        yield f"  In the text, and in no stored output nearby: {listed(unmatched)}"


def _printable(line: str) -> str:
    """An output or a file's name could hold a terminal's control codes."""
    return "".join(each if each.isprintable() else " " for each in line)
