"""LaTeX as MathML, which browsers draw without scripts or downloads.

latex2mathml writes MathML 3, of which Chromium draws only MathML Core. This module closes the gaps
that would change how a formula reads.
"""

import re
import unicodedata
from contextlib import suppress
from html import unescape
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from chalklab.errors import ChalklabError

# The converter would set these on one line, with each & in view.
_SUBSTITUTES = {"aligned": "align*"} | dict.fromkeys(["gathered", "gather", "gather*"], "matrix")
_ENVIRONMENTS = re.compile(r"(equation|align|[pbBvV]?matrix)\*?|smallmatrix|split|array|cases")
_ACCENTS = {"^": "\u02c6", "\u00af": "\u2212"}
# Operators that the converter takes for letters, and the reverse.
_MISREAD = {
    ("mi", "~"): ("mo", "\u223c"),
    ("mi", "\u27c2"): ("mo", "\u27c2"),
    ("mi", "\u29f5"): ("mo", "\u2216"),
    ("mo", "∞"): ("mi", "∞"),
}
_BEFORE_A_SIGN = set("=≈<>≤≥←→([,")
_SCRIPTS = ("msub", "msup", "msubsup")
# In Markdown: what is to be left alone, a macro, and each way of writing a formula.
_LATEX = re.compile(
    r"""
    (?P<code> ^\ *(`{3,}|~{3,}) .*? ^\ *\2 | (`+) [^\n]*? \3 | \\[\\$] )
    | (?P<definition> ^\\(?:(?:re)?newcommand|DeclareMathOperator) \{?(?P<name>\\\w+) [^\n]* )
    | \$\$ (?P<display> .+? ) \$\$
    | \\\[ (?P<bracketed> (?=\s|[^]]*[\\=^_][^]]) .+? ) \\\]  # but \[1\] is Markdown for [1]
    | (?P<environment> \\begin\{(?P<kind>[a-z]+\*?)\} .+? \\end\{(?P=kind)\} )
    | \$ (?P<inline> [^$\s] [^$\n]*? ) (?<!\s) \$
    | \\\( \ * (?P<parenthesised> [^\n]+? ) \ * \\\)
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


class UnknownCommand(ChalklabError):
    def __init__(self, command: str) -> None:
        super().__init__(f"the formula has the unknown command {command}.")
        self.command = command


def with_dollars(text: str) -> str:
    """Put each formula between dollars, with the macros that it uses. Line numbers are kept."""
    macros: dict[str, str] = {}

    def rewrite(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["definition"]:
            macros[found["name"]] = found[0]
            return ""
        latex = found[str(found.lastgroup)]
        for name, definition in reversed(macros.items()):
            if re.search(rf"{re.escape(name)}(?![A-Za-z])", latex):
                # Repeated after each \qquad, since `parts_of` splits the formula there.
                latex = f"{definition} " + latex.replace(r"\qquad", rf"\qquad{definition} ")
        # LaTeX doubles braces too, so in a formula a Jinja tag starts with "{{ ".
        latex = re.sub(r"\{(?=\{+[^ {]|\{\{ )", "{ ", latex)
        return f"${latex}$" if found["inline"] or found["parenthesised"] else f"$${latex}$$"

    return _LATEX.sub(rewrite, text)


def mathml(latex: str, display: str) -> str:
    """Convert a formula. A mistake in it raises `UnknownCommand` or `SyntaxError`."""
    bare = re.sub(r"\\[\\{}]", "", latex)
    if bare.count("{") != bare.count("}"):
        raise SyntaxError
    latex = _simplified(latex)
    try:
        root = convert_to_element(latex, display=display)
    except Exception as error:  # it has a class for each kind of mistake, and no common one
        raise SyntaxError from error
    if unknown := re.search(r"\\[A-Za-z]+", " ".join(root.itertext())):
        raise UnknownCommand(unknown[0])
    for element in root.iter():
        element.text = element.text and _styled(unescape(element.text), element.get("mathvariant"))
    for element in root.iter():
        _adapt_to_core(element)
    return tostring(root, encoding="unicode")


def parts_of(latex: str) -> list[str]:
    r"""Split a formula at each \qquad outside any group: a narrow page may break it there."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(r"\\(?:[A-Za-z]+|.)|[{}]", latex):
        depth += found[0] in ("{", r"\begin", r"\left")
        depth -= found[0] in ("}", r"\end", r"\right")
        if found[0] == r"\qquad" and not depth:
            parts.append(latex[start : found.start()])
            start = found.end()
    return [*parts, latex[start:]]


def _simplified(latex: str) -> str:
    """Rewrite what the converter lacks with what it supports."""

    def environment(found: re.Match[str]) -> str:
        if not _ENVIRONMENTS.fullmatch(name := _SUBSTITUTES.get(found[2], found[2])):
            raise UnknownCommand(found[0])
        return f"\\{found[1]}{{{name}}}"

    if r"\\" in latex and r"\begin" not in latex and r"\substack" not in latex:
        lines = "aligned" if "&" in latex else "gathered"
        latex = rf"\begin{{{lines}}}{latex}\end{{{lines}}}"
    latex = re.sub(r"\\(begin|end)\{([^{}]*)\}", environment, latex)
    latex = re.sub(r"\\label\{[^{}]*\}", "", latex)
    latex = re.sub(r"\\tag\b", r"\\qquad\\tag", latex)
    return re.sub(r"\\mathrm\s*(\{\w\})", r"\\mathrm{\1}", latex)  # a lone letter would stay italic


def _styled(text: str, variant: str | None) -> str:
    """MathML Core has no bold or double-struck variants, but Unicode has letters for them."""
    if variant in (None, "normal"):
        return text
    style = str(variant).upper().replace("D-I", "D I")
    letters = list(text)
    for at, letter in enumerate(letters):
        name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
        for prefix in ("MATHEMATICAL BOLD" * ("BOLD" in style), style, f"MATHEMATICAL {style}"):
            with suppress(KeyError):  # the last that exists is the closest
                letters[at] = unicodedata.lookup(f"{prefix} {name}")
    return "".join(letters)


def _adapt_to_core(element: Element) -> None:
    if meant := _MISREAD.get((element.tag, element.text or "")):
        element.tag, element.text = meant
    if element.tag == "mi" and re.fullmatch("[\u0391-\u03a9]", element.text or ""):
        element.set("mathvariant", "normal")  # TeX sets Greek capitals upright
    if element.tag == "mover" and len(element) == 2:
        base, accent = element
        # The converter writes a caret for a hat, and a bar that browsers shrink to a tick.
        if accent.text in _ACCENTS and len(list(base.iter())) <= 2:
            accent.text, accent.attrib = _ACCENTS[accent.text], {"stretchy": "false"}
    if element.tag in ("mrow", "mtd"):
        for before, after in pairwise(element):  # as in TeX, "x log p" has thin spaces
            if {before.tag, after.tag}.isdisjoint(["mo", "mspace"]) and (
                _is_function(before) or _is_function(after)
            ):
                before.set("class", "spaced")
            if before.tag == "mo" and before.text in _BEFORE_A_SIGN and after.text in ("−", "+"):
                after.set("form", "prefix")


def _is_function(element: Element) -> bool:
    name = element[0] if element.tag in _SCRIPTS else element
    return name.tag == "mi" and len(name.text or "") > 1
