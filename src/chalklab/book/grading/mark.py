"""What an answer earned, and the feedback on it."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

_PREFIXES = {"passed": "ok ", "failed": "no ", "not run": "-- "}


class CaseOutcome(NamedTuple):
    case: str
    status: Literal["passed", "failed", "not run"]


@dataclass(repr=False)
class Mark:
    """`print` gives the feedback, as does a notebook's cell that ends with a mark."""

    exercise: str
    answer: str = "The submission"  # the class or function that was graded, if one was found
    outcomes: list[CaseOutcome] = field(default_factory=list)
    problem: str = ""  # the diagnosis of the first case that failed
    flag: str = ""  # why the answer may not be the student's own
    notes: list[str] = field(default_factory=list)  # what cost no points
    files: int = 1  # how many of the submission's files seemed to hold an answer
    output: str = ""  # the end of what the answer printed

    @property
    def points(self) -> int:
        return sum(outcome.status == "passed" for outcome in self.outcomes)

    @property
    def status(self) -> str:
        return "flagged" if self.flag else "failed" if self.problem else "passed"

    @property
    def reason(self) -> str:
        """Why it did not pass, or did not earn every point, on one line."""
        if not (reason := f"{self.flag} {self.problem}".strip()):
            reason = self.notes[0] if self.points < len(self.outcomes) else ""
        return " ".join(re.sub(r"(?<![.:?!])\n", ". ", reason).split())

    @property
    def verdict(self) -> str:
        verbs = {"passed": "passes", "failed": "does not pass", "flagged": "is flagged in"}
        return f"{self.answer} {verbs[self.status]} {self.exercise}."

    def __repr__(self) -> str:
        if not self.outcomes:
            return f"{self.exercise} is not checked here while the notebook is being marked."
        ran = [each for each in self.outcomes if each.status != "not run" or not self.problem]
        lines = [f"{_PREFIXES[outcome.status]} {outcome.case}" for outcome in ran]
        lines += [*self.notes, f"Points: {self.points} of {len(self.outcomes)}.", self.verdict]
        return "\n".join(filter(None, [*lines, self.flag, self.problem]))
