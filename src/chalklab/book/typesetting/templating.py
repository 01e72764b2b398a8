"""Jinja, set up for prose: short tags, numbers that print well, and values that stay text."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, nodes, pass_eval_context
from jinja2.environment import TemplateModule
from jinja2.ext import Extension
from jinja2.parser import Parser
from markupsafe import Markup

from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.outline import Part
from chalklab.book.typesetting.values import filters, format_value
from chalklab.errors import suggestion
from chalklab.report.markdown import protect

TAGS = "_tags"  # the variable that holds a `tags.Tags`
WITH_BODY = {
    "table",
    "slider",
    "choice",
    "frame",
    "sides",
    "row",
    "fold",
    "notes",
    "skip",
    "onslide",
}
WITHOUT_BODY = {"scores", "confusion", "claims", "code", "widget", "slide", "subslide", "fragment"}
TITLED = {"fold", "slide", "subslide"}  # their argument is Markdown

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
        if tag.value in TITLED:
            arguments = [_title(each) for each in arguments]
            options = [nodes.Keyword(each.key, _title(each.value)) for each in options]
        method = nodes.Getattr(nodes.Name(TAGS, "load"), tag.value, "load")
        call = nodes.Call(method, arguments, options, None, None).set_lineno(tag.lineno)
        if tag.value in WITHOUT_BODY:
            return nodes.Output([call], lineno=tag.lineno)
        body = parser.parse_statements((f"name:end{tag.value}",), drop_needle=True)
        given = [nodes.Name("side", "param")] if tag.value == "sides" else []
        return nodes.CallBlock(call, given, [], body, lineno=tag.lineno)


def _title(node: nodes.Expr) -> nodes.Expr:
    """What the author wrote in quotes is Markdown, and any value stays text."""
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        return nodes.MarkSafe(node)
    if isinstance(node, nodes.Concat):
        return nodes.Concat([_title(each) for each in node.nodes])
    if isinstance(node, nodes.CondExpr):
        return nodes.CondExpr(node.test, _title(node.expr1), node.expr2 and _title(node.expr2))
    return nodes.Filter(node, "_as_text", [], [], None, None, lineno=node.lineno)


class _KeysFirst(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A value may well be called `items` or `update`."""
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, Mapping) and not hasattr(obj, attribute):
            hint = suggestion(attribute, [*map(str, obj)])
            return self.undefined(f"there is no value {attribute!r} in it. {hint}")
        return super().getattr(obj, attribute)


@cache
def environment(say: Language) -> Environment:
    @pass_eval_context  # or Jinja would print a constant its own way
    def as_text(_: Any, value: Any) -> Markup:
        return value if isinstance(value, Markup) else protect(format_value(value, say))

    found = _KeysFirst(
        extensions=[ShortTags],
        autoescape=True,  # which makes a macro's output `Markup`, and so Markdown
        finalize=as_text,
        undefined=StrictUndefined,
        comment_start_string="<!--",
        comment_end_string="-->",
        keep_trailing_newline=True,
        optimized=False,  # each section is filled in once
    )
    found.filters.update(
        filters(say),
        _as_text=as_text,
        column=lambda rows, key: [found.getitem(row, key) for row in rows],
        transpose=lambda rows: [list(column) for column in zip(*rows, strict=True)],
    )
    found.globals.update(zip=zip)
    return found


def compile_template(part: Part, text: str, say: Language) -> Template:
    """As `Environment.from_string`, but tracebacks name the lecture's file."""
    code = environment(say).compile(text, filename=str(part.path))
    return Template.from_code(environment(say), code, environment(say).make_globals(None))


def render_module(template: Template, names: dict[str, Any]) -> TemplateModule:
    """Return a template's module, which has its text and the names that it defines."""
    try:
        return template.make_module(names)
    except Exception:
        template.environment.handle_exception()  # raises it again, with the template's lines
