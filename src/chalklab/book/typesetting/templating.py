"""Jinja, set up for prose: short tags, numbers that print well, and values that stay text."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, Undefined, nodes
from jinja2.environment import TemplateModule
from jinja2.ext import Extension
from jinja2.parser import Parser
from markupsafe import Markup

from chalklab.book.typesetting.outline import Part
from chalklab.data.wording import counted
from chalklab.errors import suggestion
from chalklab.report.markdown import protect
from chalklab.report.pages import number, percent

TAGS = "_tags"  # the variable that holds a `tags.Tags`
WITH_BODY = {"table", "slider", "choice", "frame", "sides", "row", "fold"}
WITHOUT_BODY = {"scores", "confusion", "claims", "code", "widget"}

_TAG_LINE = re.compile(r"^[ \t]*(\{%(?:(?!%\}).)*?)(-?%\})[ \t]*\n", re.MULTILINE)


class ShortTags(Extension):
    """Reads `{% name a, b=c %}body{% endname %}` as a call of the method `name`."""

    tags = WITH_BODY | WITHOUT_BODY

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        # A tag alone on its line leaves no empty line, which would end a paragraph or a table.
        return _TAG_LINE.sub("\\1\n\\2", source)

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


def format_value(value: Any, digits: int = 3) -> str:
    """Write a value as prose does: 0.05 as it is, and 0.0482113 to a few digits."""
    if isinstance(value, Undefined):
        return str(value)  # raises for a mistyped name, and is empty for an `if` with no `else`
    if isinstance(value, list | tuple):
        return f"({', '.join(format_value(each, digits) for each in value)})"
    if isinstance(value, float) and 1e-4 <= abs(value) < 1e3 and float(f"{value:.4g}") == value:
        return f"{value:g}".replace("-", "−")
    return number(value, digits)


def series(items: Any, last: str = "and") -> str:
    """Return "a, b and c"."""
    *others, final = [format_value(each) for each in items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def _elementwise(function: Any) -> Any:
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
        finalize=lambda value: value if isinstance(value, Markup) else protect(format_value(value)),
        undefined=StrictUndefined,
        comment_start_string="<!--",
        comment_end_string="-->",
        keep_trailing_newline=True,
        optimized=False,  # each section is filled in once
    )
    found.filters.update(
        number=_elementwise(number),
        percent=_elementwise(percent),
        decimals=_elementwise(lambda value, places=2: f"{value:,.{places}f}".replace("-", "−")),
        p_value=_elementwise(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}"),
        series=series,
        counted=counted,
        column=lambda rows, key: [found.getitem(row, key) for row in rows],
        transpose=lambda rows: [list(column) for column in zip(*rows, strict=True)],
    )
    found.globals.update(zip=zip)
    return found


def compile_template(part: Part, text: str) -> Template:
    """As `Environment.from_string`, but tracebacks name the lecture's file."""
    code = environment().compile(text, filename=str(part.path))
    return Template.from_code(environment(), code, environment().make_globals(None))


def render_module(template: Template, names: dict[str, Any]) -> TemplateModule:
    """Return a template's module, which has its text and the names that it defines."""
    try:
        return template.make_module(names)
    except Exception:
        template.environment.handle_exception()  # raises it again, with the template's lines
