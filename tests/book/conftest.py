import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.markdown_lecture import read_markdown_lecture
from chalklab.book.typesetting.material import Material
from chalklab.book.typesetting.notebook_lecture import read_notebook_lecture
from chalklab.book.typesetting.pages import Book
from chalklab.book.typesetting.site import write_site
from chalklab.files import write_bytes, write_text
from chalklab.pipeline.layout import lecture_name

LANGUAGES = Path(__file__).parents[2] / "conf" / "language"


@pytest.fixture(scope="session")
def typeset(tmp_path_factory):
    """Make the pages of some lectures, with no pipeline.

    `files` are by their path in lectures/, and a notebook is a list of cells. `values` are those of
    the item `fit`, and `claims` has each lecture's verdicts.
    """

    def build(files, values=None, claims=None, language="en"):
        root = tmp_path_factory.mktemp("course")
        for name, content in files.items():
            if isinstance(content, list):
                notebook = {"cells": content, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
                content = json.dumps(notebook)
            write_bytes(root / "lectures" / name, content.encode())
        say = Language.read(language, LANGUAGES, root / "lectures" / "languages")
        findings = {"fit": {"values": values or {}, "claims": ["slope"]}}
        chapters = []
        for path in sorted(root.glob("lectures/*/lecture.*")):
            verdicts = (claims or {}).get(path.parent.name, [])
            if path.suffix == ".md":
                by_id = {each["id"]: each for each in verdicts}
                material = Material(path.parent, findings, {}, by_id, root)
                chapters.append(read_markdown_lecture(material, say))
            else:
                notebook = json.loads(path.read_bytes())
                chapters.append(read_notebook_lecture(notebook, [path.parent], verdicts, say))
        book = Book("A <course>", chapters, say)
        whole = write_site(book, root / "site", lecture_name, lambda _: None)
        write_text(root / "index.html", whole.book)
        write_text(root / "slides.html", whole.slides)

        def body(name):
            """Return a page's HTML without its styles and scripts."""
            html = (root / name).read_text("utf-8")
            return html.partition("<body>")[2].rpartition(
                "<template id=" if "slides" in name else "<script>"
            )[0]

        return SimpleNamespace(root=root, links=whole.links, body=body, chapters=chapters)

    return build
