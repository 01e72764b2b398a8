"""The error that any part of a text can raise."""

from chalklab.errors import ChalklabError


class MarkdownError(ChalklabError):
    """A mistake in the Markdown, with a piece of text by which to find its line."""

    def __init__(self, problem: str, near: str) -> None:
        super().__init__(problem)
        self.near = near
