"""Errors that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ChalklabError(ValueError):
    """Bad input. The command line prints the message as one line, with no traceback."""


class SettingError(ChalklabError):
    """A setting with an impossible value."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


@contextmanager
def naming(prefix: str) -> Iterator[None]:
    """Give a refused setting its full name."""
    try:
        yield
    except SettingError as error:
        raise SettingError(prefix + error.key, error.problem) from None


def suggestion(word: str, known: list[str]) -> str:
    """Return the end of an error message: the nearest known name, or the first few."""
    by_spelling = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), by_spelling, n=1):
        return f"Did you mean {by_spelling[nearest[0]]!r}?"
    if not known:
        return "There are none."
    return f"Known: {', '.join(known[:12])}{', …' if len(known) > 12 else ''}."


def one_line(error: BaseException) -> str:
    """Return an error's first line, under its type's name unless it was written for users."""
    kind = "" if isinstance(error, ChalklabError) else f"{type(error).__name__}: "
    return f"{kind}{str(error).strip()}".splitlines()[0]
