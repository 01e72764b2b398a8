"""A user's own course: what its files can say, what a mistake gives, and what an edit reruns."""

import os
import re

import numpy as np
import pytest
import yaml
from dvc.utils.hydra import apply_overrides

from chalklab.cli import init
from chalklab.errors import ChalklabError
from chalklab.files import digest_path, files_below
from chalklab.pipeline import lectures
from chalklab.pipeline.fingerprints import inputs
from chalklab.pipeline.lectures import downloads
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import book, check, configure, evaluate, fingerprint, publish, train
from chalklab.pipeline.template.new_lecture import add_lecture

pytestmark = pytest.mark.slow

PROSE, CODE, CLAIMS = (f"lectures/one/{n}" for n in ("lecture.md", "results.py", "claims.yaml"))
HOSTILE = "*a* `b` $c$ <i>|</i> [d](e) {{ f }} & \\"
RESULTS = f"""
import pandas as pd
from chalklab.book.item import LeftOut
import helper

def odd(item):
    frame = pd.DataFrame({{"size": [1.5, 2]}}, index=[{HOSTILE!r}, "b"])
    return {{"text": {HOSTILE!r}, "frame": frame, "step": 0.05, "items": helper.COUNT}}

def refusing(item):
    raise LeftOut("it needs a miracle")
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory, new_project, run_stages):
    project = type(new_project())(tmp_path_factory.mktemp("course") / "course")
    init.main(project.root, data=None, empty=True, title="My <own> course")
    for name in ("one", "week-2"):
        add_lecture(Project(project.root), name)
    project.write("lectures/one/helper.py", "COUNT = 1200\n")
    append(project, CODE, RESULTS)
    run_stages(project.root)
    return project


@pytest.fixture
def course(built, tmp_path):
    return built.copy(tmp_path / "course")


def append(project, name, text):
    """Return the number of the first new line."""
    before = (project.root / name).read_text("utf-8")
    project.write(name, before + text)
    return before.count("\n") + 1


def page(course, text):
    course.write(PROSE, f"# Title\n\n## Part {{#odd}}\n\n{text}\n")
    book.main(Project(course.root))
    html = (course.root / "reports/index.html").read_text("utf-8")
    return html.partition('<section id="one-odd">')[2].partition('id="lecture-week-2"')[0]


def forget_hashes():
    inputs._digest_file.cache_clear()
    lectures._shared_digest.cache_clear()


def hashes(course):
    forget_hashes()
    fingerprint.main(Project(course.root))
    folder = course.root / "build/code"
    return {name: digest_path(folder / name) for name in files_below(folder)}


def rerun(course):
    hashes(course)
    evaluate.main(Project(course.root), "one")
    check.main(Project(course.root))


def test_the_book_has_its_own_title_and_only_its_own_claims(built):
    claims = {each["id"]: each["status"] for each in built.json("reports/claims.json")}
    names = [f"{name}.{claim}" for name in ("one", "week-2") for claim in ("counts", "accuracy")]
    assert claims == dict.fromkeys(names, "reproduced")
    html = (built.root / "reports/index.html").read_text("utf-8")
    assert all(text in html for text in ("<h1>My &lt;own&gt; course", "4 of 4", "96.0%"))
    assert not re.search("iris|Errata|Your experiments", re.sub("(src|url).*", "", html))
    assert "<path" in (built.root / "reports/figures/one/radius.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "{{ text }}",
        "`{{ text }}`",
        "| a |\n| - |\n| {{ text }} |",
        "{% table frame %}{% endtable %}",
    ],
)
def test_a_value_stays_text(course, text):
    assert "*a* `b` $c$ &lt;i&gt;|&lt;/i&gt; [d](e) {{ f }} &amp; \\<" in page(course, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ step }}, {{ odd.items }}, {{ 1 / 3 }}", "0.05, 1200, 0.333"),
        ("$5 and $10", "$5 and $10"),
        ("$x^{{10}}$", 'aria-label="x^{ {10}}"'),
        ("$x = {{ step }}$", 'aria-label="x = 0.05"'),
        (r"$\text{ {{ text }} }$", r"\unicode{36}c\unicode{36}"),
        ("\\newcommand{\\R}{\\mathbb{R}}\n\n## Next\n\n$\\R$", r'aria-label="\R"'),
        ("\\eqref{e}\n\n## Next\n\n$$x \\tag{7} \\label{e}$$", r"\text{(7)}"),
        ("See ![this](radius).", '<img src="data:image/svg+xml,'),
        ('<div class="alert">\n\n*a*\n\n</div>', '<div class="alert">\n<p><em>a</em></p>\n</div>'),
        ('```\n{{ "a\\n  b" }}\n```', "a\n  b"),
        ("<script>", "&lt;script&gt;"),
        ("a\n{% if step %}\nb\n{% endif %}\nc", "<p>a\nb\nc</p>"),
        ("{% if step %}a{% endif %}\n\nb", "<p>a</p>"),
        ("```\n## No heading\n```", "## No heading"),
        ("<!--\n## Hidden {#nothing}\n-->\nshown", "<p>shown</p>"),
        ("{% raw %}{{ step }}{% endraw %}", "{{ step }}"),
        ('{% code "results.py", "refusing" %}', "miracle"),
        ("![A run's own.](one.boundary)", "data:image/png"),
        ("## Other {#refusing}\n\n{{ anything }}", "it needs a miracle"),
        ("{{ refusing.anything }}", "it needs a miracle"),
    ],
)
def test_what_the_prose_gives(course, text, expected):
    assert expected in page(course, text)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{{ stepp }}", "no value 'stepp'. Did you mean 'step'?"),
        ("{{ stepp | percent }}", "no value 'stepp'"),
        ("{{ step | persent }}", "persent"),
        ("{{ runs.on.train.accuracy }}", "no run 'on'"),
        ("{{ runs.one.train.acuracy }}", "acuracy"),
        ("{{ 1 / 0 }}", "ZeroDivisionError"),
        ("{% tabel frame %}", "tabel"),
        ("{% table frame %}", "endtable"),
        ("{% table frame, digit=2 %}{% endtable %}", "digit"),
        ("![Caption](radios)", "Did you mean 'radius'?"),
        ("![Caption](../../dvc.png)", "no file"),
        (r"Then $\frac{1}{2$.", "Missing close brace"),
        (r"Then $\thetta$.", "thetta"),
        (r"$$\begin{tikzcd} a \end{tikzcd}$$", "tikzcd"),
        ("![Caption](radius.png)", "Did you mean 'radius'?"),
        ("`{{ no tag }}`", "{% raw %}"),
        ("## Other {#od}", "no function od(item)"),
        ("# Again", "one title"),
        ('{% slider "k", start=2 %}{% frame 1, "radius" %}{% endframe %}{% endslider %}', "'2'"),
        ('{% frame 1, "radius" %}{% endframe %}', "belongs inside"),
        ('{% code "results.py", "even" %}', "defines no even"),
    ],
)
def test_a_mistake_in_the_prose_gives_its_line(course, text, problem):
    with pytest.raises(ChalklabError) as refusal:
        page(course, f"{{% if step %}}\nFine.\n{{% endif %}}\n\n{text}")
    assert str(refusal.value).startswith(f"{PROSE}, line 9: ")
    assert problem in str(refusal.value)


@pytest.mark.parametrize(
    ("file", "text", "problem"),
    [
        (CODE, "def bad(item): {}['key']", "KeyError"),
        (CODE, "def bad(item:", "never closed"),
        (CODE, "import no_such_module", "no_such_module"),
        (CODE, "def bad(item): item.run('on')", "Did you mean 'one'?"),
        (CODE, "def bad(item): item.run('one').estimator.set_params(l2=-1).fit([[1]], [1])", "l2"),
        (CODE, "def bad(item): item.claim('one.count', 1)", "Did you mean 'one.counts'?"),
        (CODE, "def bad(item): item.claim('one.counts', 1)", "both give"),
        (CODE, "def bad(item): item.figure('x', 3)", "neither"),
        (CODE, "def bad(item): return {'x': object()}", "cannot be stored"),
        (CLAIMS, "  one.x: {value: 1, tol: 1}", "tol is not a key"),
        (CLAIMS, "  one.x: {what: nothing}", "`value`"),
        (CLAIMS, "  one.x: {value: 1, abs_tol: small}", "a number"),
        (CLAIMS, "  one.counts: {value: 1}", "twice"),
        (CLAIMS, "  one.x: a: b", "mapping values"),
        (CLAIMS, "  one.x: {value: 1, run: on_e, score: train.rows}", "Did you mean 'one'?"),
        (CLAIMS, "  one.x: {value: 1, run: one, score: train.acuracy}", "'train.accuracy'?"),
    ],
)
def test_a_mistake_in_the_code_or_the_claims_gives_its_line(course, file, text, problem):
    line = append(course, file, f"{text}\n")
    with pytest.raises(ChalklabError) as refusal:
        rerun(course)
    assert str(refusal.value).startswith(f"{file}, line {line}: ")
    assert problem in str(refusal.value)


def test_a_mistyped_setting_is_no_reason_to_skip_a_claim(course):
    course.replace(CLAIMS, "data.holdout", "data.holdot")
    with pytest.raises(ChalklabError, match=r"claims.yaml, line 5: .*Did you mean data.holdout"):
        check.main(Project(course.root))


def test_a_wrong_score_fails_last_with_its_line(course, capsys, monkeypatch):
    monkeypatch.setattr(publish, "publish", lambda *_: None)
    course.replace(CLAIMS, "0.9595", "0.9593")
    check.main(Project(course.root))
    with pytest.raises(ChalklabError, match="1 check failed"):
        publish.main(Project(course.root))
    assert re.search(r"FAILED one.accuracy.*claims.yaml, line \d+", capsys.readouterr().out)


def test_a_known_difference_passes_and_the_book_says_so(course):
    course.replace(CLAIMS, "0.9595", "0.9593\n    ours: 0.9596\n    note: A <misprint>.")
    check.main(Project(course.root))
    book.main(Project(course.root))
    html = (course.root / "reports/index.html").read_text("utf-8")
    assert all(text in html for text in ("3 of 4", ">not reproduced<", "A &lt;misprint&gt;."))


def test_front_matter_is_left_out(course):
    course.write(PROSE, "---\nauthor: Nobody\n---\n# Title\n")
    book.main(Project(course.root))
    assert "Nobody" not in (course.root / "reports/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("lecture.md", {"book"}),
        ("claims.yaml", {"chapters/one", "check", "book"}),
        ("helper.py", {"configure", "chapters/one", "book"}),
        ("../common.csv", {"chapters/one", "chapters/week-2", "book"}),
        ("datasets.py", {"configure", "chapters/one", "chapters/week-2", "book"}),
        # Another lecture's results.py could open these two.
        ("words.md", {"configure", "chapters/one", "chapters/week-2", "book"}),
        ("numbers.csv", {"configure", "chapters/one", "chapters/week-2", "book"}),
        (".lecture.md.swp", set()),
    ],
)
def test_an_edit_reaches_only_what_reads_it(course, file, expected):
    before = hashes(course)
    with (course.root / "lectures/one" / file).open("a") as stream:
        stream.write("\n")
    assert {name for name, digest in hashes(course).items() if digest != before[name]} == expected


SHARED_GENERATOR = """
import numpy as np
GENERATOR = np.random.default_rng(0)

def earlier(item):
    return {"x": GENERATOR.random(len(item.run("one").train.y))[-1]}

def later(item):
    return {"x": GENERATOR.random()}
"""


def test_every_item_runs_afresh(course):
    def values():
        rerun(course)
        findings = course.json("build/results/one/findings.json")
        return findings["later"]["values"]["x"], findings["odd"]["values"]["items"]

    append(course, CODE, SHARED_GENERATOR)
    assert values() == (np.random.default_rng(0).random(570)[-1], 1200)
    course.replace("build/config/experiments/one.yaml", "skip_rows: 0", "skip_rows: 9")
    train.main(Project(course.root), "one")
    stamp = (course.root / "lectures/one/helper.py").stat()
    course.replace("lectures/one/helper.py", "1200", "1300")
    os.utime(course.root / "lectures/one/helper.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert values() == (np.random.default_rng(0).random(561)[-1], 1300)


def test_dvc_can_vary_the_example_that_new_writes(course):
    apply_overrides(course.root / "params.yaml", ["one.model.l2=500", "+week_2.data.holdout=9"])
    configure.main(Project(course.root))
    settings = course.json("reports/settings.json")
    assert (settings["one"]["model"]["l2"], settings["week_2"]["data"]["holdout"]) == (500, 9)


def test_fetch_takes_a_lectures_own_originals_and_no_others(course):
    entry = "birds: {original: birds.csv, address: 'http://127.0.0.1/b', sha256: ab}\n"
    append(course, "lectures/one/datasets.yaml", entry)
    assert downloads(Project(course.root)) == {"birds": [("birds.csv", "http://127.0.0.1/b", "ab")]}


@pytest.mark.parametrize("name", ["one", "ONE", "../up", "a b", "2024", "no", "Runs", "con"])
def test_new_refuses_a_name_that_is_taken_or_unfit(course, name):
    before = digest_path(course.root)
    with pytest.raises(ChalklabError):
        add_lecture(Project(course.root), name)
    assert digest_path(course.root) == before


@pytest.mark.parametrize(
    "layout",
    [
        "datasets: [a]  # mine\nchapters: [c,]\nexperiments: {e: {chapter: c, dataset: a}}",
        "datasets:\n- a  # mine\n\nchapters:\n    - c\nexperiments:\n  e:\n    chapter: c\n",
        "# mine\ndatasets:\nchapters: []\n",
    ],
)
def test_new_keeps_the_layout_as_it_was_written(tmp_path, layout):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/pipeline.yaml").write_text(layout)
    add_lecture(Project(tmp_path), "01-intro")
    text, old = (tmp_path / "conf/pipeline.yaml").read_text(), yaml.safe_load(layout)
    run = "lecture_01_intro"
    assert "# mine" in text
    assert yaml.safe_load(text) == {
        "datasets": [*(old["datasets"] or []), run],
        "chapters": [*old["chapters"], "01-intro"],
        "experiments": old.get("experiments", {}) | {run: {"chapter": "01-intro", "dataset": run}},
    }


def test_the_site_holds_what_is_linked_and_a_users_files_survive(course):
    course.write("reports/site/CNAME", "mine")
    course.write("data/raw/rows.csv", "1")
    page(course, "[a](figures/one/radius.svg) [b](../../data/raw/rows.csv) [c](#claims)")
    site = course.root / "reports/site"
    linked = ["one/files/data/raw/rows.csv", "one/files/figures/one/radius.svg"]
    assert [name for name in files_below(site) if "/files/" in name] == linked
    page(course, "No link.")
    assert not (site / "one/files").exists()
    assert (site / "CNAME").read_text() == "mine"


def test_a_dead_link_leaves_the_last_good_pages(course):
    before = digest_path(course.root / "reports")
    with pytest.raises(ChalklabError, match="line 5: the link to"):
        page(course, "[a](../../../outside.txt)")
    assert digest_path(course.root / "reports") == before
