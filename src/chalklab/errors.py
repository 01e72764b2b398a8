"""Errors that a user can put right."""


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


def suggestion(word: str, known: list[str]) -> str:
    """Return the end of an error message: the nearest known name, or the first few."""
    from difflib import get_close_matches

    by_spelling = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), by_spelling, n=1):
        return f"Did you mean {by_spelling[nearest[0]]!r}?"
    return f"Known: {', '.join(known[:12])}{', …' if len(known) > 12 else ''}."
