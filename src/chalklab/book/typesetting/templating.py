"""Jinja, set up for prose: short tags, numbers that print well, and values that stay text."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from jinja2 import Environment, StrictUndefined, TemplateSyntaxError, Undefined, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser
from markupsafe import Markup

from chalklab.authored import Mistake
from chalklab.book.typesetting.markdown import Unreadable, protect
from chalklab.book.typesetting.outline import Part
from chalklab.data.wording import counted
from chalklab.errors import one_line, suggestion
from chalklab.report.pages import number, percent

TAGS = "_tags"  # the variable that holds a `tags.Tags`
WITH_BODY = {"table", "slider", "choice", "frame", "sides", "row", "fold"}
WITHOUT_BODY = {"scores", "confusion", "claims", "code", "widget"}

_ALONE = re.compile(r"^[ \t]*(\{%(?:(?!%\}).)*?)(-?%\})[ \t]*\n", re.MULTILINE)


class ShortTags(Extension):
    """Reads `{% name a, b=c %}body{% endname %}` as a call of the method `name`."""

    tags = WITH_BODY | WITHOUT_BODY

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        # A tag alone on its line leaves no empty line, which would end a paragraph or a table.
        return _ALONE.sub("\\1\n\\2", source)

    def parse(self, parser: Parser) -> nodes.Node:
        stream = parser.stream
        tag = next(stream)
        arguments: list[nodes.Expr] = []
        options: list[nodes.Keyword] = []
        while stream.current.type != "block_end":
            if arguments or options:
                stream.expect("comma")
            if stream.look().type == "assign":
                key = stream.expect("name").value
                next(stream)
                options.append(nodes.Keyword(key, parser.parse_expression()))
            else:
                arguments.append(parser.parse_expression())
        method = nodes.Getattr(nodes.Name(TAGS, "load"), tag.value, "load")
        call = nodes.Call(method, arguments, options, None, None).set_lineno(tag.lineno)
        if tag.value in WITHOUT_BODY:
            return nodes.Output([call], lineno=tag.lineno)
        body = parser.parse_statements((f"name:end{tag.value}",), drop_needle=True)
        given = [nodes.Name("side", "param")] if tag.value == "sides" else []
        return nodes.CallBlock(call, given, [], body, lineno=tag.lineno)


class _KeysFirst(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A value may well be called `items` or `update`."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, Mapping) and not hasattr(obj, attribute):
            hint = suggestion(attribute, [*map(str, obj)])
            return self.undefined(f"there is no value {attribute!r} in it. {hint}")
        return super().getattr(obj, attribute)


def shown(value: Any, digits: int = 3) -> str:
    """Write a value as prose does: 0.05 as it is, and 0.0482113 to a few digits."""
    if isinstance(value, Undefined):
        return str(value)  # raises for a mistyped name, and is empty for an `if` with no `else`
    if isinstance(value, list | tuple):
        return f"({', '.join(shown(each, digits) for each in value)})"
    if isinstance(value, float) and 1e-4 <= abs(value) < 1e3 and float(f"{value:.4g}") == value:
        return f"{value:g}".replace("-", "−")
    return number(value, digits)


def series(items: Any, last: str = "and") -> str:
    """Return "a, b and c"."""
    *others, final = [shown(each) for each in items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def _each(function: Any) -> Any:
    """Let a filter take a table's column as well as one value. A mistyped name raises."""

    def apply(value: Any, *arguments: Any) -> Any:
        if isinstance(value, list):
            return [apply(each, *arguments) for each in value]
        return str(value) if isinstance(value, Undefined) else function(value, *arguments)

    return apply


@cache
def environment() -> Environment:
    found = _KeysFirst(
        extensions=[ShortTags],
        autoescape=True,  # which makes a macro's output `Markup`, and so Markdown
        finalize=lambda value: value if isinstance(value, Markup) else protect(shown(value)),
        undefined=StrictUndefined,
        comment_start_string="<!--",
        comment_end_string="-->",
        keep_trailing_newline=True,
        optimized=False,  # each section is filled in once
    )
    found.filters.update(
        number=_each(number),
        percent=_each(percent),
        decimals=_each(lambda value, places=2: f"{value:,.{places}f}".replace("-", "−")),
        p_value=_each(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"),
        series=series,
        counted=counted,
        column=lambda rows, key: [found.getitem(row, key) for row in rows],
        transpose=lambda rows: [list(column) for column in zip(*rows, strict=True)],
    )
    found.globals.update(zip=zip)
    return found


def compiled(part: Part, text: str) -> Any:
    found = environment()
    code = found.compile(text, filename=str(part.path))
    return found.template_class.from_code(found, code, found.make_globals(None))


def filled(template: Any, names: dict[str, Any]) -> Any:
    """Return a template's module, which has its text and the names that it defines."""
    try:
        return template.make_module(names)
    except Exception:
        template.environment.handle_exception()  # raises it again, with the template's lines


@contextmanager
def locating_errors(part: Part, names: Mapping[str, Any]) -> Iterator[None]:
    """Give any error in a part its line. `names` are those that the part could use."""
    try:
        yield
    except Mistake:
        raise
    except TemplateSyntaxError as error:
        problem, line = str(error.message), error.lineno
        if unclosed := re.search(r"end of template.*needs to be closed is '(\w+)'", problem):
            line = _last_unclosed(part.text, unclosed[1]) or line
            problem = (
                f"this {unclosed[1]} needs an {{% end{unclosed[1]} %}} before the next heading."
            )
        elif "print statement" in problem:
            problem += ". To show {{ as it is, put it between {% raw %} and {% endraw %}."
        raise Mistake(part.path, line, problem) from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [each.lineno for each in frames if each.filename == str(part.path)]
        problem = one_line(error).removeprefix("UndefinedError: ")
        problem = re.sub(r"TypeError: Tags\.(\w+)\(\)", r"the tag \1", problem)
        if missing := re.fullmatch(r"'(\w+)' is undefined", problem):
            problem = f"there is no value {missing[1]!r}. {suggestion(missing[1], [*names])}"
        if isinstance(error, Unreadable) and (
            not lines or (error.near and error.near in part.text)
        ):
            raise part.mistake(problem, error.near) from None
        raise Mistake(part.path, (lines and lines[-1]) or part.line, problem) from error


def _last_unclosed(text: str, tag: str) -> int | None:
    opened: list[int] = []
    for found in re.finditer(rf"\{{%-?\s*(end)?{tag}\b", text):
        opened = opened[:-1] if found[1] else [*opened, text.count("\n", 0, found.start()) + 1]
    return opened[-1] if opened else None
