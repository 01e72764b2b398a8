"""Markdown and LaTeX mean what they do in Jupyter, and nothing is dropped unseen."""

import html
import re

import pytest

from chalklab.errors import ChalklabError
from chalklab.report.markdown import (
    Markdown,
    MarkdownError,
    formula_cache,
    headings,
    protect,
    typeset,
)

BIBLIOGRAPHY = r"""
@article{Fisher36, author = {Fisher, R. A.}, title = {Multiple {M}easurements <b>}, year = 1936,
  journal = {Annals}, volume = 7, number = 2, pages = {179--188}, doi = {10.1/x}}
@book{lukas, author = {{\L}ukasiewicz, Jan and van der Waerden, B. and others}, title = {Logika}}
"""


@pytest.fixture(scope="module")
def markdown():
    return Markdown("a")


def sketch(page):
    """Write each drawn formula as ⟦its LaTeX⟧."""
    page = re.sub(
        r'(?s)<svg class="formula" aria-label="([^"]*)".*?</svg>(?!</(g|svg)|<svg [^c])',
        r"⟦\1⟧",
        str(page),
    )
    return html.unescape(page)


def shapes(page):
    return re.findall(r' d="([^"]+)"', page)


def pieces(*texts, **options):
    return typeset(
        lambda markdown: [str(markdown.html(each)) for each in texts], name="a", **options
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| a | b |\n|-|-|\n| $P(c|x)$ | $\\|w\\|$ |", "<td>⟦P(c|x)⟧</td>\n<td>⟦\\|w\\|⟧</td>"),
        ("so\n$$\na\n+ b\n$$\nthen", '<span class="equation">⟦a\n+ b⟧</span>\nthen'),
        ("so\n\\begin{align*}\na\n- b\n\\end{align*}", "a\n- b\n\\end{align*}⟧"),
        ("> $$\n> a\n> $$", "⟦a⟧"),
        ("$a_1 * b$ and $c_2 * d$", "⟦a_1 * b⟧ and ⟦c_2 * d⟧"),
        ("$ x $, $2$ and $$y$$$z$", '⟦x⟧, ⟦2⟧ and <span class="equation">⟦y⟧</span>⟦z⟧'),
        (r"$\text{if $x>0$}$", r"⟦\text{if $x>0$}⟧"),
        (r"\(x\) \\(y\\)", "⟦x⟧ ⟦y⟧"),
        ("\\[ x[1] \\] \\[1\\]", "⟦x[1]⟧</span> [1]"),
        (r"$$a \qquad b$$", "<span>⟦a⟧</span><span>⟦b⟧</span>"),
        (r"$$\color{red} a \qquad b$$", r"⟦\color{red} a \qquad b⟧"),
        (r"$$a &= b \\ &= c$$", r"⟦\begin{aligned}"),
        ("$5 and $10, or $7-$9", "$5 and $10, or $7-$9"),
        (r"\$x\$", "$x$"),
        ("a $ alone\n\nand $ another", "a $ alone</p>"),
        ("`$x` and `y$`", "<code>$x</code> and <code>y$</code>"),
        ("```\n$$\n```", "<code>$$\n</code>"),
        ("    echo $a $b", "<code>echo $a $b\n</code>"),
        ("[a](https://b.example/$c$)", 'href="https://b.example/$c$"'),
        ("~~a~~ https://b.example model.py", '<s>a</s> <a href="https://b.example">'),
        ("run <name> twice", "run <name> twice"),
        ("[^a-z] is a class", "[^a-z] is a class"),
    ],
)
def test_what_a_text_gives(markdown, text, expected):
    assert expected in sketch(markdown.html(text))


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\arg\max", r"\mathrm{argmax}"),
        (r"\operatorname*{sup}_x", r"\sup_x"),
        (r"\text{5\%}", r"5\%"),
        (r"\boxed{x}", "x"),
        (r"\require{cancel}\cancel{x}", "x"),
        (r"\begin{eqnarray*} a \\[4pt] b \nonumber \end{eqnarray*}", "ab"),
        (r"\newcommand{\q}{a}\renewcommand{\q}{b} \q", "b"),
    ],
)
def test_a_formula_has_the_glyphs_of_its_plain_form(markdown, latex, plain):
    assert shapes(markdown.html(f"$${latex}$$")) == shapes(markdown.html(f"${plain}$")) != []


@pytest.mark.parametrize(
    "definition",
    [
        r"\newcommand{\w}{\mathbf{w}} % weights",
        "\\newcommand{\\w}{\n  \\mathbf{w}\n}",
        r"$\def\w{\mathbf{w}}$",
        r"$$\newcommand{\w}{\mathbf{w}}$$",
    ],
)
def test_a_macro_shows_nothing_and_holds_for_its_document_alone(markdown, definition):
    first, second = pieces(definition, r"$\w$")
    assert not first
    assert shapes(second) == shapes(markdown.html(r"$\mathbf{w}$"))
    with pytest.raises(MarkdownError, match="Undefined"):
        markdown.html(r"$\w$")


def test_equations_are_numbered_through_a_document_and_references_find_them():
    before, first, second = pieces(
        r"See \eqref{last} and $\ref{one}$.",
        r"\begin{align} a \label{one} \\ b \nonumber \\ c \end{align}",
        r"\begin{equation} d \label{last} \end{equation}",
    )
    assert re.findall(r"\\text\{(.*?)\}", before) == ["(3)", "1"]
    last, one = re.findall(r'href="#([^"]+)"', before)
    assert f'id="{one}"' in first
    assert f'id="{last}"' in second


@pytest.mark.parametrize(
    "edited",
    [
        [r"$\def\a{y}$", r"$\a$", r"\begin{equation} b \end{equation}"],
        [r"$\def\a{x}$", r"$\a \a$", r"\begin{equation} b \end{equation}"],
        [
            r"\begin{equation} \def\a{x} \end{equation}",
            r"$\a$",
            r"\begin{equation} b \end{equation}",
        ],
    ],
)
def test_the_cache_changes_no_formula(edited, tmp_path):
    with formula_cache(tmp_path / "formulas.json") as cache:
        before = pieces(r"$\def\a{x}$", r"$\a$", r"\begin{equation} b \end{equation}", cache=cache)
    with formula_cache(tmp_path / "formulas.json") as cache:
        assert cache.previous
        assert pieces(*edited, cache=cache) == pieces(*edited) != before


def test_a_footnote_may_be_defined_further_on():
    marks, notes = pieces("a[^x] b[^y] c[^x]", "[^y]: Second.\n[^x]: *First* $z$.")
    assert re.findall(r'href="#a-note-(\d)">\1<', marks) == ["1", "2", "1"]
    assert '<li id="a-note-1"><p><em>First</em> ⟦z⟧' in sketch(notes)


def test_citations_are_numbered_and_listed(tmp_path):
    (path := tmp_path / "works.bib").write_text(BIBLIOGRAPHY, "utf-8")
    markdown = Markdown("a", bibliography=[path])
    cited = markdown.html(r"[@lukas; @fisher36, p. 7] \cite{Fisher36} `[@code]`")
    assert cited.striptags() == "[1; 2, p. 7] [2] [@code]"
    assert markdown.references().striptags() == (
        "Jan Łukasiewicz, B. van der Waerden et al. Logika."
        "R. A. Fisher. Multiple Measurements <b>. Annals, 7(2), 179–188, 1936. https://doi.org/10.1/x"
    )
    with pytest.raises(MarkdownError, match="Did you mean 'Fisher36'"):
        markdown.html("[@fischer36]")


def test_a_damaged_bibliography_gives_its_line(tmp_path):
    (path := tmp_path / "works.bib").write_text("\n\n@book{a, title = {b} year}", "utf-8")
    with pytest.raises(ChalklabError, match=r"works\.bib, line 3"):
        Markdown(bibliography=[path])


@pytest.mark.parametrize(
    ("text", "problem", "near"),
    [
        (r"$x + \thetta$", "Undefined control sequence", r"\thetta"),
        (r"$\frac{1}{2$", "Missing close brace", r"$\frac{1}{2$"),
        ("a $$ b\n\nc", "nothing closes", "$$"),
        (r"\begin{align} a", "nothing closes", r"\begin{align}"),
        (r"\eqref{none}", "no numbered equation", r"\eqref{none}"),
        (r"$\def\a{\a}\a$", "recursive", r"$\def\a{\a}\a$"),
        ("| a |\n|-|\n| b | c |", "more cells", " b | c |"),
    ],
)
def test_a_mistake_stops_with_a_piece_of_its_text(text, problem, near):
    with pytest.raises(MarkdownError, match=problem) as refusal:
        pieces(text)
    assert refusal.value.near == near


def test_a_formula_carries_no_script_and_a_value_no_markup(markdown):
    page = markdown.html(r"$\href{javascript:go()}{x} \style{background:url(//b.example)}{y}$")
    assert not re.search("javascript|example", re.sub('aria-label="[^"]*"', "", page))
    value = "<b>*a*</b> $c$"
    assert markdown.inline(protect(value)).striptags() == value
    assert sketch(markdown.inline(f"${protect('0,5')}$")) == "⟦0{,}5⟧"
    assert len(shapes(markdown.inline(f"$\\text{{{protect('{%_$')}}}$"))) == 4


def test_headings_are_not_sought_in_code_or_formulas():
    text = "# One $x$\n```\n# no\n```\n$$\n# no\n$$\n\n### Two ##"
    assert headings(text) == [(0, 1, "One $x$"), (8, 3, "Two")]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("$x^2$ and $k$th", "⟦x^2⟧ and ⟦k⟧th"),
        (r"R$^2$, CO$_2$, $ \beta $", r"R⟦^2⟧, CO⟦_2⟧, ⟦\beta⟧"),
        (r"\(a &lt; b\) &lt;i&gt;", "⟦a < b⟧ <i>"),
        ("$$a = b$$", '<span class="equation">⟦a = b⟧</span>'),
    ],
)
def test_an_html_output_has_formulas(markdown, text, shown):
    assert sketch(markdown.output(f"<p>{text}</p>")) == f"<p>{shown}</p>"


@pytest.mark.parametrize(
    "text",
    [
        *("$5-$10", "5$/10$", "$AAPL and $MSFT", "$AAPL/$MSFT", "$$ - $$$", "$$$$", "US$ or A$"),
        *(
            r"$\unknown$ &lt;i&gt;",
            "<code>$x$</code>",
            "<b>$5</b><b>x$</b>",
            '<b title="$x$">a</b>',
        ),
    ],
)
def test_data_in_an_html_output_stay_text(markdown, text):
    assert markdown.output(text) == text
