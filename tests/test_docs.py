"""The manual's examples run, its commands parse and its links lead somewhere.

A page's `sh` and `python` blocks run in order, in a new project that has docs/example's files at
its top. A block that cannot follows a line `<!-- not run: REASON -->`.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from chalklab.cli.parser import command_line

CHECKOUT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(CHECKOUT).as_posix(): path.read_text("utf-8")
    for path in sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])
}
# Their examples are followed to the letter by tests of their own.
WALKS = [
    "README.md",
    "docs/install.md",
    "docs/python.md",
    *(f"docs/guides/{name}.md" for name in ("analyst", "extending", "tutorial")),
]


def examples(page):
    blocks = re.findall(r"(<!-- not run: .+-->\n)?```(\w*)\n((?s:.*?))```", PAGES[page])
    return [(kind, text) for note, kind, text in blocks if kind in ("sh", "python") and not note]


def prose(text):
    return re.sub(r"(?ms)^(`{3,}).*?^\1$", "", text)


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.+)", prose(text))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.slow
@pytest.mark.parametrize("page", [each for each in PAGES if each not in WALKS and examples(each)])
def test_the_examples_run(page, new_project, monkeypatch):
    project, names = new_project(experiments=["classification_knn"]), {}
    shutil.copytree(CHECKOUT / "docs/example", project.root, dirs_exist_ok=True)
    project.commit()
    monkeypatch.chdir(project.root)
    for kind, text in examples(page):
        if kind == "sh":
            assert "chalklab: error" not in project.run("sh", "-ec", text)
        else:
            exec(text, names)


@pytest.mark.parametrize("page", PAGES)
def test_the_options_of_each_command_exist(page):
    [commands] = [each.choices for each in command_line()._actions if each.dest == "command"]
    for name, rest in re.findall(r"(?m)(?:^|`)chalklab ([a-z]+)\b([^`\n#&|>]*)", PAGES[page]):
        options = [word.strip("[]").partition("=")[0] for word in shlex.split(rest, posix=False)]
        known = commands[name]._option_string_actions
        assert name == "run" or {each for each in options if each.startswith("--")} <= {*known}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "code", prose(PAGES[page]))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (CHECKOUT / page).parent / path if path else CHECKOUT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text("utf-8")), f"{path}#{anchor}"
