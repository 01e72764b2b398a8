"""Turning any error in lecture.md into a message for its author, with the line."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jinja2 import TemplateSyntaxError

from chalklab.authored import Mistake
from chalklab.book.typesetting.outline import Part
from chalklab.errors import one_line, suggestion
from chalklab.report.markdown import MarkdownError


@contextmanager
def locating_errors(part: Part, names: Mapping[str, Any]) -> Iterator[None]:
    """Give any error in a part its line. `names` are those that the part could use."""
    try:
        yield
    except Mistake:
        raise
    except TemplateSyntaxError as error:
        raise _syntax_mistake(error, part) from None
    except Exception as error:
        raise _rendering_mistake(error, part, [*names]) from error


def _syntax_mistake(error: TemplateSyntaxError, part: Part) -> Mistake:
    problem, line = str(error.message), error.lineno
    if unclosed := re.search(r"end of template.*needs to be closed is '(\w+)'", problem):
        line = _last_unclosed(part.text, tag := unclosed[1]) or line
        problem = f"this {tag} needs an {{% end{tag} %}} before the next heading."
    elif "print statement" in problem:
        problem += ". To show {{ as it is, put it between {% raw %} and {% endraw %}."
    return Mistake(part.path, line, problem)


def _rendering_mistake(error: Exception, part: Part, names: list[str]) -> Mistake:
    problem = one_line(error).removeprefix("UndefinedError: ")
    problem = re.sub(r"TypeError: Tags\.(\w+)\(\)", r"the tag \1", problem)
    if missing := re.fullmatch(r"'(\w+)' is undefined", problem):
        problem = f"there is no value {missing[1]!r}. {suggestion(missing[1], names)}"
    if isinstance(error, MarkdownError) and error.near and error.near in part.text:
        return part.mistake(problem, error.near)
    frames = reversed(traceback.extract_tb(error.__traceback__))
    line = next((each.lineno for each in frames if each.filename == str(part.path)), None)
    return Mistake(part.path, line or part.line, problem)


def _last_unclosed(text: str, tag: str) -> int | None:
    opened: list[int] = []
    for found in re.finditer(rf"\{{%-?\s*(end)?{tag}\b", text):
        opened = opened[:-1] if found[1] else [*opened, text.count("\n", 0, found.start()) + 1]
    return opened[-1] if opened else None
