"""Finding the formulas in Markdown. As in Jupyter, they are lifted out before it is parsed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

_FORMULA = regex.compile(
    r"""
    (?(DEFINE)
        (?<group> \{ (?: \\. | [^\\{}\n]++ | (?&break) | (?&group) )*+ \} )
        (?<break> \n (?! [\ \t>]* \n ) )  # within a paragraph
        (?<latex> \\. | (?&group) | [^\\$\n] | (?&break) )
    )
    (?<skipped>
        ^ [\ >]* (?<fence> `{3,} (?=[^`\n]*$) | ~{3,} ) .*? (?: ^ [\ >]* \g<fence> | \Z )
        | (?<ticks> `++ ) (?: [^\n] | (?&break) )+? (?<!`) \g<ticks> (?!`)
        | <!-- .*? -->
        | \$ \d [^$\n]* \$ (?=\d) (?<! [\w}] \$ )  # prices, as in "$5 and $10"
    )
    | \$\$ (?<display> (?&latex)++ | (?<= ^\ *\$\$ ) .+? ) \$\$
    | \$ (?<inline> (?&latex)++ ) \$
    | (?<slashes> \\\\? ) \[
        (?<display> (?= \s | [^]]* [\\=^_] [^]] ) .+? )  # but \[1\] is Markdown for [1]
        (?<!\\) \g<slashes> \]
    | (?<slashes> \\\\? ) \( (?<inline> (?: [^\n] | (?&break) )+? ) \g<slashes> \)
    | (?<display> \\begin\{ (?<kind> [A-Za-z]+ \*? ) \} .+? \\end\{ \g<kind> \} )
    | (?<inline>
        ^\ * \\ (?: (?:re)?newcommand | DeclareMathOperator | def | let ) \b
        (?: (?&group) | [^\n] )*+
        | \\ (?:eq)?ref (?&group)
    )
    | (?<unclosed> \$\$ | \\begin\{ [A-Za-z]+ \*? \} )
    | (?<skipped> \\ [\\$`] )
    """,
    regex.DOTALL | regex.MULTILINE | regex.VERBOSE,
)

# An output holds data, where most dollars are money, as in "5$/10$" or "$AAPL and $MSFT".
_FORMULA_IN_DATA = regex.compile(
    r"""
    (?<!\$) \$\$ (?= [^$]* [\\=^_] ) (?<display> [^$]++ ) \$\$
    | (?<! [\\$] ) \$ (?= [^$]* [\\^] ) (?<inline> [^$]++ ) \$
    | (?: (?<! [\w\\$] ) | (?= \$_ ) ) \$ (?!\s) (?<inline> [^$]++ ) (?<= [\w})\]|'*] ) \$ (?!\d)
    | \\\[ (?<display> .+? ) \\\]
    | \\\( (?<inline> .+? ) \\\)
    | (?<display> \\begin\{ (?<kind> [A-Za-z]+ \*? ) \} .+? \\end\{ \g<kind> \} )
    """,
    regex.DOTALL | regex.VERBOSE,
)


@dataclass(frozen=True)
class Formula:
    source: str  # as written, with its delimiters
    latex: str | None  # None for a delimiter that nothing closes
    display: bool


def replace_formulas(text: str, replacement: Callable[[Formula], str]) -> str:
    """Replace each formula that is not in code or in a comment."""

    def replace(found: regex.Match[str]) -> str:
        if found["skipped"]:
            return found[0]
        latex = found["display"] or found["inline"]
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        if latex and line.lstrip().startswith(">"):  # the marks of a quotation are no relations
            latex = regex.sub(r"\n[ >]*>", "\n", latex)
        return replacement(Formula(found[0], latex, display=bool(found["display"])))

    return _FORMULA.sub(replace, text)


def split_at_formulas(text: str) -> Iterator[str | Formula]:
    """Yield the plain parts and the formulas of a text in an HTML output."""
    end = 0
    for found in _FORMULA_IN_DATA.finditer(text):
        yield text[end : found.start()]
        yield Formula(found[0], found["display"] or found["inline"], bool(found["display"]))
        end = found.end()
    yield text[end:]
