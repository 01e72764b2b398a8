"""What the command does differently on Windows. docs/install.md says what was run there."""

import io
import sys
from pathlib import Path

import pytest

from chalklab.book.grading.mark import Mark
from chalklab.book.grading.results import write_results
from chalklab.cli import check, main
from chalklab.errors import ChalklabError
from chalklab.pipeline.output_folder import check_folder, mirror, replacing_folder
from chalklab.spelling import folded


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_wildcards_are_expanded_and_redirected_output_is_utf8(monkeypatch):
    for name in ("[1] żółw.ipynb", "[1] jeż.ipynb", "1 other.ipynb"):
        Path(name).touch()
    monkeypatch.setattr(check, "main", lambda paths, **_: print(*paths, sep="|", flush=True))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    main(["check", "[1]*.ipynb", "absent?"])
    assert written.getvalue().decode().strip() == "[1] jeż.ipynb|[1] żółw.ipynb|absent?"


def test_results_that_are_open_in_excel_are_refused_before_the_work(monkeypatch):
    with replacing_folder(Path("marks")) as scratch:
        (scratch / "grades.csv").touch()

    def locked(*arguments):
        raise PermissionError

    monkeypatch.setattr(sys, "platform", "win32")
    check_folder(Path("marks"))
    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(ChalklabError, match=r"grades\.csv is open in another program"):
        check_folder(Path("marks"))


def test_a_result_whose_name_changes_in_letter_case_alone_is_still_ours():
    Path("new").mkdir()
    Path("new/trees.csv").write_text("1")
    mirror(Path("new"), Path("site"))
    if not Path("site/Trees.csv").exists():  # one file with both names, as on Windows
        Path("site/Trees.csv").hardlink_to("site/trees.csv")
    Path("new/trees.csv").rename("new/Trees.csv").write_text("2")
    mirror(Path("new"), Path("site"))
    assert {each.name: each.read_text() for each in Path("site").glob("*.csv")} == {
        "Trees.csv": "2"
    }


def test_each_student_has_a_page_on_any_file_system():
    names = ["José", "Jose\u0301", "JOSÉ", "con", "a.", "a?"]
    write_results({name: Mark("knn", []) for name in names}, Path("marks"))
    pages = {folded(each.stem) for each in Path("marks/feedback").iterdir()}
    assert pages == {"josé", "josé-2", "josé-3", "_con", "a_", "a_-2"}
