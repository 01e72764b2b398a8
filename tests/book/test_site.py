"""The site: notebooks' pages, links, students' copies, languages and what the pages promise."""

import base64
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from chalklab.errors import ChalklabError
from chalklab.files import files_below

LANGUAGES = Path(__file__).parents[2] / "conf" / "language"
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><path d="M 0.001 0"/></svg>'
SVG_ADDRESS = f"data:image/svg+xml;base64,{base64.b64encode(SVG.encode()).decode()}"
TABLE = '<table class="dataframe"><tr><td onclick="run()">7</td></tr></table>'
STYLED = '<style>#T_a, #T_b {\n color: red;\n}</style><table><tr><td id="T_b">7</td></tr></table>'
INTERACTIVE = "This output is interactive"


def prose(source, **more):
    return {"cell_type": "markdown", "metadata": {}, "source": source, **more}


def code(source, *outputs, **metadata):
    cell = {"cell_type": "code", "metadata": metadata, "source": source, "execution_count": 1}
    return cell | {"outputs": list(outputs)}


def printed(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text}


def shown(data, **metadata):
    data = {"text/plain": "<its repr>"} | data
    return {"output_type": "display_data", "data": data, "metadata": metadata}


def text_of(html):
    return " ".join(re.sub(r"<[^>]*>|&nbsp;", " ", html).split())


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (code("if x < 1: pass"), '<span class="k">if</span>'),
        (code("", printed("<b>a"), printed("b\n")), "&lt;b&gt;ab</pre>"),
        (code("", printed("\x1b[31m10%\r100%\x1b[0m\r\nend", "stderr")), "\n100%\nend</pre>"),
        (code("", shown({})), "&lt;its repr&gt;"),
        (code("", shown({"text/html": TABLE})), '<table class="dataframe"><tbody><tr><td>7<'),
        (code("", shown({"text/html": STYLED})), '<td style="color:red">7<'),
        (code("", shown({"text/html": TABLE.replace("7", "$x^2$")})), 'aria-label="x^2"'),
        (code("", shown({"text/latex": "$x^2$"})), 'aria-label="x^2"'),
        (code("", shown({"text/markdown": "*a*"})), "<em>a</em>"),
        (code("", shown({"application/json": {"k": 1}})), "&#34;k&#34;: 1"),
        (code("", shown({"image/svg+xml": SVG})), SVG_ADDRESS),
        (code("", shown({"image/png": "AAAA\n"}, **{"image/png": {"width": 90}})), 'width="90"'),
        (code("", shown({"application/vnd.jupyter.widget-view+json": {}})), INTERACTIVE),
        (code("", shown({"text/html": "<div></div><script>draw()</script>"})), INTERACTIVE),
        (code("", shown({"text/html": '<iframe src="https://v.invalid/1">'})), 'it. <a href="h'),
        (code("", shown({"text/html": '<div class="sk-top-container">x</div>'})), "its repr"),
        (code("", {"output_type": "error", "ename": "KeyError", "evalue": "k"}), "KeyError: k<"),
        (code("hidden", tags=["hide-input"]), "<summary>Code</summary>"),
        (prose("![](attachment:a%20b)", attachments={"a b": {"image/png": "AAAA"}}), "64,AAAA"),
        (prose('<img src="pictures/a b.svg" width="50%">'), SVG_ADDRESS),
        (prose("![A curve](../shared.svg)"), f'{SVG_ADDRESS}\' alt="A curve"'),
        (prose("![Map](https://m.invalid/m.png)"), '"placeholder">Map: <a href="https://m.inv'),
        (prose("- [ ] a\n- [x] b"), "<li>☐ a</li>\n<li>☑ b</li>"),
        (prose("a|b\n-|:-\n1|2"), '<td class="text">2<'),
        (prose("{{ no tag }} {% nor this %}"), "{{ no tag }} {% nor this %}"),
        ({"cell_type": "raw", "metadata": {}, "source": "<raw>"}, "&lt;raw&gt;"),
    ],
)
def test_what_a_cell_shows_in_the_book_and_on_the_slides(typeset, cell, expected):
    pictures = {"one/pictures/a b.svg": SVG, "shared.svg": SVG}
    course = typeset({"one/lecture.ipynb": [prose("# Title"), cell]} | pictures)
    assert expected in course.body("site/one/index.html")
    assert (expected in course.body("site/one/slides.html")) == ("summary" not in expected)
    assert course.links.dead == []


@pytest.mark.parametrize(
    ("cells", "titles"),
    [
        (["## Course\n### Monday\n# Trees", "## Pruning"], [(1, "Trees"), (2, "Pruning")]),
        (
            ["Trees\n=====", "<h2>A</h2>", "### B", "# C"],
            [*enumerate(["Trees", "A", "B"], 1), (2, "C")],
        ),
        (["## First", "## Second"], [(1, "one"), (2, "First"), (2, "Second")]),
        (["## Trees", "### Only"], [(1, "Trees"), (2, "Only")]),
        ([], [(1, "one")]),
    ],
)
def test_a_notebooks_title_and_sections(typeset, cells, titles):
    (chapter,) = typeset({"one/lecture.ipynb": [*map(prose, cells)]}).chapters
    assert [(each.level, each.title) for each in chapter.sections] == titles


def test_a_bad_formula_stops_with_its_cell(typeset):
    with pytest.raises(ChalklabError, match=r"^lectures/one/lecture.ipynb, cell 3: .*thetta"):
        typeset({"one/lecture.ipynb": [prose("# T"), code("1"), prose(r"$\thetta$")]})


def test_a_long_output_is_whole_in_the_book_and_cut_on_a_slide(typeset):
    lines = "\n".join(f"line{n}x" for n in range(100))
    course = typeset({"one/lecture.ipynb": [code("", printed(lines))]})
    assert lines in course.body("site/one/index.html")
    assert "line11x … 84 more lines in the book … line96x" in text_of(course.body("slides.html"))


LINKED = {
    "01-Trees/lecture.ipynb": [
        prose('# Trees\n## Why: $x$?\n#### Small print\n<a name="top"></a>')
    ],
    "01-Trees/rows 1.csv": "a",
    "two/own.csv": "b",
    "shared.csv": "c",
}


@pytest.mark.parametrize(
    ("written", "in_the_site", "in_the_whole"),
    [
        ("#two-fit", "#two-fit", "#two-fit"),
        ("#a-straight-line", "#two-fit", "#two-fit"),
        ("own.csv", "own.csv", "site/two/own.csv"),
        ("../shared.csv", "../shared.csv", "site/shared.csv"),
        (".%5C01%20Trees.ipynb#top", "../01-Trees/index.html#01-Trees-top", "#01-Trees-top"),
        ("<../01-Trees/rows 1.csv>", "../01-Trees/rows%201.csv", "site/01-Trees/rows%201.csv"),
        ("01%20Trees.ipynb#Why:-$x$?", "../01-Trees/index.html#01-Trees-Why-x", "#01-Trees-Why-x"),
        ("../01-Trees/lecture.ipynb#top", "../01-Trees/index.html#01-Trees-top", "#01-Trees-top"),
        ("#01-Trees-Small-print", "../01-Trees/index.html#01-Trees-Small-print", None),
        ("slides.html#3", "slides.html#3", "site/two/slides.html#3"),
        ("https://e.invalid/a", "https://e.invalid/a", "https://e.invalid/a"),
    ],
)
def test_where_a_link_leads(typeset, written, in_the_site, in_the_whole):
    text = f"# Two\n\n## A straight line {{#fit}}\n\n[here]({written})"
    course = typeset(LINKED | {"two/lecture.md": text})
    assert f'<a href="{in_the_site}">here' in course.body("site/two/index.html")
    assert f'<a href="{in_the_whole or written}">here' in course.body("index.html")
    assert (course.root / "site/two/own.csv").exists() == (written == "own.csv")
    assert (course.root / "site/shared.csv").exists() == ("shared" in written)


@pytest.mark.parametrize(
    "link", ["[a](#two-fat)", "[a](gone.csv)", '<a href="/etc/hosts">a</a>', "[a](../01-Trees/#no)"]
)
def test_a_dead_link_stops_lecture_md_with_its_line(typeset, link):
    with pytest.raises(ChalklabError, match=r"^lectures/two/lecture.md, line 6: the link to "):
        typeset(LINKED | {"two/lecture.md": f"# Two\n\n## Part {{#fit}}\n\nFine.\n{link}"})


def test_a_link_in_another_letter_case_is_dead_on_any_file_system(typeset, monkeypatch):
    is_file = Path.is_file
    monkeypatch.setattr(Path, "is_file", lambda at: at.name == "Own.csv" or is_file(at))
    with pytest.raises(ChalklabError, match=r"Own\.csv leads to no file"):
        typeset(LINKED | {"two/lecture.md": "# Two\n\n## Part {#fit}\n\n[a](Own.csv)"})


def test_a_notebook_marks_its_dead_links_and_names_their_cells(typeset):
    cells = ["# T", "[a](gone.csv)", "![b](gone.png)", "[c](next-week.ipynb)"]
    course = typeset({"one/lecture.ipynb": [*map(prose, cells)]})
    found = [*sorted(course.links.dead), *course.links.to_absent_lectures]
    assert [re.findall(r"cell \d|\S+\.(?:csv|png)|next\S+", each) for each in found] == [
        ["cell 2", "gone.csv"],
        ["cell 3", "gone.png"],
        ["cell 4", "next-week.ipynb"],
    ]
    page = course.body("site/one/index.html")
    assert 'class="dead-link" data-address="gone.csv">a' in page
    assert '"placeholder">gone.png' in page


def test_students_get_the_data_and_no_solution(typeset):
    solution = "### BEGIN SOLUTION\nsecret = 41.25\n### END SOLUTION"
    cells = [
        prose("# Lab\n[More](more.ipynb)"),
        code("import helper\nopen('rows.csv'), open('../shared.csv'), '../other'", printed("kept")),
        code(f"{solution}\nprint(secret)", printed("41.25")),
    ]
    files = {"lab/lecture.ipynb": cells, "lab/more.ipynb": [code(solution)], "shared.csv": "1"}
    files |= {"lab/rows.csv": "2", "lab/helper.py": f"given = 1\n{solution}", "unused.csv": "3"}
    files |= dict.fromkeys(
        ["lab/export.html", "lab/.hidden", "lab/exercises/a/textbook.py"], "41.25"
    )
    files |= {"other/lecture.md": "# Other", "other/results.py": "secret = 41.25"}
    difference = {"stored": "41.2", "today": "41.25"}
    verdict = {"id": "lab.cell-3", "cell": 3, "status": "changed", "differences": [difference]}
    site = typeset(files, claims={"lab": [verdict]}, language="cs").root / "site"
    names = ["helper.py", "index.html", "more.ipynb", "rows.csv", "shared.csv", "slides.html"]
    names += ["student.ipynb", "student.zip"]
    others = "other/index.html", "other/slides.html"
    assert files_below(site) == ["index.html", *(f"lab/{each}" for each in names), *others]
    assert [
        n for n in files_below(site) if re.search(rb"41\.25|secret =", (site / n).read_bytes())
    ] == []
    student = json.loads((site / "lab/student.ipynb").read_bytes())["cells"]
    assert student[1] == cells[1] | {"source": cells[1]["source"].replace("../", "")}
    assert student[2]["source"].startswith("# SEM NAPIŠTE")
    assert (site / "lab/helper.py").read_text("utf-8").startswith("given = 1\n")


def test_what_is_removed_from_the_page_is_nowhere_in_the_site(typeset):
    removed = {"tags": ["remove-cell"]}
    cells = [
        prose("# Lab"),
        prose("The secret of the exam.", metadata=removed),
        code("import math", printed("secret"), **removed),
        code("open('secret.csv')", **removed),
        code("math.pi", printed("secret"), tags=["remove-output"]),
    ]
    difference = {"stored": "secret", "today": "3"}
    verdict = {"id": "lab.cell-5", "cell": 5, "status": "changed", "differences": [difference]}
    files = {"lab/lecture.ipynb": cells, "lab/secret.csv": "secret"}
    site = typeset(files, claims={"lab": [verdict]}).root / "site"
    assert [name for name in files_below(site) if b"secret" in (site / name).read_bytes()] == []
    student = json.loads((site / "lab/student.ipynb").read_bytes())["cells"]
    assert [cell["source"] for cell in student] == ["# Lab", "import math", "math.pi"]


@pytest.mark.parametrize(
    ("above", "removed", "below", "are_kept"),
    [
        ("", ["root = '.'", "rows = open(root)"], "rows", True),
        ("def show():\n    print(rows)", ["rows = 3"], "show()", True),
        ("rows = [1]", ["rows.append(2)"], "rows", True),
        ("", ["rows = 3"], "### BEGIN SOLUTION\nrows + 1\n### END SOLUTION", True),
        ("import sys", ["sys.path.append('code')", "%matplotlib inline"], "import helper", True),
        ("", ["right = 3"], "### BEGIN HIDDEN TESTS\nright\n### END HIDDEN TESTS", False),
        ("def area(r):\n    ...", ["def area(r):\n    return r * r"], "area(2)", False),
        ("best = ...  # fill in", ["best = 3"], "assert best", False),
        ("import math", ["import math\nx = math.pi"], "x = math.e\nx", False),
        ("rows = 3", ["assert rows == 3", "# Ask about rows in the exam."], "rows", False),
    ],
)
def test_students_get_removed_code_only_as_set_up(typeset, above, removed, below, are_kept):
    cells = [code(above), *(code(each, tags=["remove-cell"]) for each in removed), code(below)]
    student = typeset({"lab/lecture.ipynb": cells}).root / "site/lab/student.ipynb"
    sources = [cell["source"] for cell in json.loads(student.read_bytes())["cells"]]
    assert sources[1:-1] == (removed if are_kept else [])


def test_a_file_that_the_notebook_does_not_use_is_not_published(typeset):
    cells = [prose("# Lab\n[Sheet](sheet.txt)"), code("import helper\nopen('sets/train.csv')")]
    files = {"lab/lecture.ipynb": cells, "lab/helper.py": "import loader"}
    files |= {"lab/loader.py": "open('rows.csv')", "lab/marking.py": "open('marks.csv')"}
    data = "sheet.txt", "rows.csv", "marks.csv", "exam.docx", "sets/train.csv", "sets/answers.csv"
    site = typeset(files | {f"lab/{name}": "1" for name in data}).root / "site/lab"
    pages = {"index.html", "slides.html", "student.ipynb", "student.zip"}
    used = {"helper.py", "loader.py", "rows.csv", "sets/train.csv", "sheet.txt"}
    assert set(files_below(site)) == pages | used


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("'../rows.csv'", "rows.csv"),
        ("'../../data/raw/rows.csv'", "../data/raw/rows.csv"),
        ("os.path.join('..', '..', 'data', 'rows.csv')", "../data/rows.csv"),
        ("Path('../../data') / f'{\"rows\"}.csv'", "../data/rows.csv"),
        ("Path.cwd().parent / 'sets' / 'rows.csv'", "sets/rows.csv"),
        ("Path().resolve().parent / 'rows.csv'", "rows.csv"),
        ("'../week1/rows.csv'", "week1/rows.csv"),
    ],
)
def test_a_students_download_finds_its_data(typeset, path, file, tmp_path, monkeypatch):
    source = f"import os\nfrom pathlib import Path\nfound = Path({path}).read_text(), 'data', 'raw'"
    files = {"lab/lecture.ipynb": [prose("# Lab\n![](a.svg)"), code(source)], "lab/a.svg": SVG}
    files |= {"week1/lecture.md": "# One", file: "right"}
    files |= {f"{each}/marks.csv": "private" for each in (".", "../data", "../data/raw", "week1")}
    course = typeset(files)
    assert 'href="student.zip"' in course.body("site/lab/index.html")
    assert not list(course.root.glob("site/**/marks.csv"))
    shutil.unpack_archive(course.root / "site/lab/student.zip", tmp_path)
    for folder in (tmp_path / "lab", course.root / "site/lab"):
        monkeypatch.chdir(folder)
        exec(json.loads(Path("student.ipynb").read_bytes())["cells"][1]["source"], names := {})
        assert (names["found"][0], Path("a.svg").read_text()) == ("right", SVG)


def test_a_file_that_only_a_solution_or_a_hidden_test_names_is_not_published(typeset):
    solution = "### BEGIN SOLUTION\nimport worked\nopen('rows.csv')\n### END SOLUTION"
    tests = "### BEGIN HIDDEN TESTS\nopen('expected.csv')\n### END HIDDEN TESTS"
    files = {"lab/lecture.ipynb": [prose("# Lab\nRead `rows.csv`."), code(solution), code(tests)]}
    files |= {f"lab/{name}": "1" for name in ("worked.py", "rows.csv", "expected.csv")}
    published = files_below(typeset(files).root / "site/lab")
    assert [name for name in published if name.endswith((".py", ".csv"))] == ["rows.csv"]


def test_a_blocked_cell_names_its_cause_once_and_nothing_unchecked_counts_as_checked(typeset):
    blocked = {"status": "blocked", "cause": 1, "reason": "It depends on cell 1, which failed."}
    claims = {"one": blocked, "two": {"status": "not checked"}}
    claims = {name: [{"id": f"{name}.cell-2", "cell": 2} | each] for name, each in claims.items()}
    files = {f"{name}/lecture.ipynb": [code("1 / 0"), code("x")] for name in claims}
    course = typeset(files, claims=claims)
    one, two = (text_of(course.body(f"site/{name}/index.html")) for name in claims)
    assert (one.count("depends on"), "that failed. (Cell 1)" in one) == (1, True)
    assert "1 claim was not checked. No number here" in two


def test_failures_are_marked_where_they_are_and_each_masthead_counts_its_own(typeset):
    cells = [prose("# T"), *(code(f"step_{n}", printed("1")) for n in range(3))]
    statuses = enumerate(["reproduced", "changed", "not checked"], 2)
    of_cells = [{"id": f"one.cell-{n}", "cell": n, "status": status} for n, status in statuses]
    of_cells[1]["differences"] = [{"stored": "<2>", "today": "1"}]
    claim = {"id": "slope", "what": "The slope", "published": 3, "computed": 4, "status": "failed"}
    files = {"one/lecture.ipynb": cells, "three/lecture.md": "# Three\n\nIt is 97%."}
    files["two/lecture.md"] = "# Two\n\n## First\n\n## Second {#fit}\n\nText.\n\n## Third"
    files["two/claims.yaml"] = "claims: {slope: {value: 3}}"
    course = typeset(files, claims={"one": of_cells, "two": [claim]})
    one, two, three = (
        text_of(course.body(f"site/{n}/index.html")) for n in ("one", "two", "three")
    )
    assert "1 claim was checked and holds. 1 claim was not checked. 1 claim failed. No other" in one
    assert re.search(r"step_1 1 Cell 3 changed .* Saved: &lt;2&gt; \. Now: 1 \. step_2", one)
    assert re.search(r"Text\. slope failed The slope\..*Published: 3 Computed: 4 3 Third", two)
    assert "holds" not in two
    assert "No number here has been checked" in three
    assert "2 claims failed" in course.body("site/index.html")
    assert 'id="claim-one.cell-3"' in course.body("site/one/slides.html")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "{{ 1992 }}, {{ 1992.0 }}, {{ 12345 }}, {{ 1992 | number }}",
            "1992, 1992, 12,345, 1,992",
        ),
        ("en", "{{ [23.6166, 18.763, 18.7969] }}", "(23.62, 18.76, 18.80)"),
        ("en", "{{ [0.123451, 0.123472] | series }}", "0.12345 and 0.12347"),
        ("en", "{{ [0.1 + 0.2, 0.3, 1 / 3] }}", "(0.300, 0.3, 0.333)"),
        ("en", "{% table {'a': [1992], 'b': [9000]} %}{% endtable %}", "1992 9000"),
        ("en", "{% table {'a': [9000, 12000]} %}{% endtable %}", "9,000 12,000"),
        (
            "pl",
            "{{ -12345.6 }}; {{ [0.5, 1.25] }}; {{ 0.961 | percent }}",
            "−12 346; (0,5; 1,25); 96,1%",
        ),
        (
            "cs",
            "{{ 0.961 | percent }} {{ 0.0002 | p_value }} {{ [1, 2] | series }}",
            "96,1 % &lt; 0,001 1 a 2",
        ),
        ("pl", "{{ name }}", "v1.2, 3"),
        (
            "pl",
            "{% for n in 1, 22, 12 %}{{ n | counted('lat', one='rok', few='lata') }} {% endfor %}",
            "1 rok 22 lata 12 lat",
        ),
    ],
)
def test_how_values_print(typeset, language, text, expected):
    files = {"one/lecture.md": f"# T {{#fit}}\n\n{text}"}
    course = typeset(files, {"name": "v1.2, 3"}, language=language)
    assert expected in text_of(course.body("site/one/index.html"))


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("name", "*a* &lt;b&gt;"),
        ('"*Of* " ~ name | lower', "<em>Of</em> *a* &lt;b&gt;"),
        ('name if name else "*no*"', "*a* &lt;b&gt;"),
        ('summary="*yes*"', "<em>yes</em>"),
    ],
)
def test_a_value_in_a_folds_summary_stays_text(typeset, summary, expected):
    text = f"# T {{#fit}}\n\n{{% fold {summary} %}}Folded.{{% endfold %}}"
    course = typeset({"one/lecture.md": text}, {"name": "*a* <b>"})
    assert f"<summary>{expected}</summary>" in course.body("index.html")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# T\n{% row %}\n{% fragment %}\n{% endrow %}", "line 3: a fragment tag cannot"),
        ("# T\n\n{% notes %}\n## Next", "line 3: this notes needs an {% endnotes %}"),
        ("---\nprose: note\n---\n# T", "line 2: prose must be notes or slides"),
    ],
)
def test_a_misplaced_mark_gives_its_line(typeset, text, message):
    with pytest.raises(ChalklabError, match=re.escape(message)):
        typeset({"one/lecture.md": text})


@pytest.mark.parametrize(
    ("language", "count", "expected"),
    [
        ("pl", 22, "potwierdzono 22 wyniki."),
        ("pl", 12, "potwierdzono 12 wyników."),
        ("cs", 22, "22 výsledků bylo"),
        ("cs", 3, "3 výsledky byly"),
    ],
)
def test_a_translation_is_whole_and_has_its_plurals(typeset, language, count, expected):
    words, english = (
        yaml.safe_load((LANGUAGES / f"{n}.yaml").read_bytes()) for n in (language, "en")
    )
    assert words.keys() == english.keys()
    claims = [{"id": str(n), "cell": 1, "status": "reproduced"} for n in range(count)]
    course = typeset(
        {"one/lecture.ipynb": [prose("# T")]}, claims={"one": claims}, language=language
    )
    assert expected in course.body("site/index.html")
    for name in ("index.html", "site/index.html", "site/one/index.html", "site/one/slides.html"):
        assert f'<html lang="{language}">' in (course.root / name).read_text("utf-8")
        assert not re.search(r"\b(the|of|not|Slides|Contents|Topics)\b", text_of(course.body(name)))


def test_a_users_own_language_needs_only_some_words(typeset):
    files = {"one/lecture.md": "# T\n\n{{ 12345.6 }}", "languages/de.yaml": "contents: <Inhalt>"}
    page = text_of(typeset(files, language="de-AT").body("site/one/index.html"))
    assert all(each in page for each in ("&lt;Inhalt&gt;", "12.346", "Slides"))


@pytest.mark.parametrize(
    ("language", "words", "message"),
    [
        ("fr", "", "no conf/language/fr.yaml. Copy en.yaml"),
        ("Polish", "", "a code such as en"),
        ("de", "\ncontent: Inhalt", "de.yaml, line 2: content is not a key here. Did you mean"),
        ("de", "cell: Zelle {nummer}", "line 1: cell has no field {nummer}"),
        ("de", "cell: Zelle {number", "a brace"),
        ("de", "cell: no", "must be text"),
        ("de", "values: {one: Wert}", "`other`"),
    ],
)
def test_a_mistake_in_a_language_is_named(typeset, language, words, message):
    with pytest.raises(ChalklabError, match=re.escape(message)):
        typeset({"languages/de.yaml": words}, language=language)
