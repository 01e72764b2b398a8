"""What is copied for a run, and that a copy is made good without copying it all again."""

import shutil
from pathlib import Path, PureWindowsPath

import pytest

from chalklab.errors import ChalklabError
from chalklab.notebooks import scratch
from chalklab.notebooks.scratch import ScratchCopy, files_at, files_for, spelt_in_code

FILES = {
    "labs/small.txt": 1,
    "labs/big.bin": 500,
    "labs/part1.dat": 500,
    "labs/part2.dat": 500,
    "labs/.git/HEAD": 1,
    "data/x.csv": 500,
    "data/y.csv": 500,
    "shared tools.py": 1,
    "e\u0301te\u0301.csv": 1,  # as macOS may store it
    "private/diary.txt": 1,
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "UNNAMED_BYTES", 100)
    for name, size in FILES.items():
        (tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "course" / name).write_bytes(b"x" * size)
    return tmp_path / "course"


def copied(root, code):
    notebook = {"cells": [{"cell_type": "code", "source": code}]}
    return {each.relative_to(root).as_posix() for each in files_for(notebook, root / "labs")}


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("data = [1, ...]", []),
        ("open('big.bin')", ["labs/big.bin"]),
        ("open(f'part{n}.dat')", ["labs/part1.dat", "labs/part2.dat"]),
        ("glob('*.bin')", ["labs/big.bin"]),
        ("open('../data/x.csv')", ["data/x.csv"]),
        ("Path.cwd().parent / 'data'", ["data/x.csv", "data/y.csv"]),
        ("big = Path('..')", []),
        ("name.endswith('.bin')", ["labs/big.bin"]),
        ("%run '../shared tools.py'", ["shared tools.py"]),
        ("open('../Été.csv')", ["e\u0301te\u0301.csv"]),
    ],
)
def test_a_large_file_or_one_above_is_copied_only_if_the_code_names_it(root, code, named):
    assert copied(root, code) == {"labs/small.txt", *named}


def test_a_file_that_a_run_missed_is_found_with_its_series(root):
    assert [each.name for each in files_at("part1.dat", root / "labs")] == [
        "part1.dat",
        "part2.dat",
    ]
    assert not files_at("part3.dat", root / "labs")


def test_too_much_is_refused(root, monkeypatch):
    monkeypatch.setattr(scratch, "MAX_BYTES", 400)
    with pytest.raises(ChalklabError, match="too large to copy"):
        copied(root, "open('big.bin')")


def test_only_what_a_run_changed_is_copied_again(root, tmp_path, monkeypatch):
    files = [root / name for name in ("labs/small.txt", "labs/big.bin", "data/x.csv")]
    (tmp_path / "copy").mkdir()
    copy = ScratchCopy(tmp_path / "copy")
    working = copy.fill(root / "labs", files)
    (working / "small.txt").write_text("y")
    (working / "new").mkdir()
    (working / "new/made.txt").touch()
    shutil.rmtree(working / "../data")
    again, copy2 = [], shutil.copy2
    monkeypatch.setattr(shutil, "copy2", lambda a, b: again.append(a.name) or copy2(a, b))
    assert copy.fill(root / "labs", files) == working
    assert again == ["small.txt", "x.csv"]
    assert sorted(each.name for each in working.iterdir()) == ["big.bin", "small.txt"]
    assert (working / "small.txt").read_text() == "x"


def test_windows_locks_neither_stop_a_run_nor_let_a_file_into_the_next(root, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    (tmp_path / "copy").mkdir()
    copy = ScratchCopy(tmp_path / "copy")
    (copy.fill(root / "labs", []) / "read-only.txt").touch()
    monkeypatch.setattr(Path, "unlink", refuse)
    monkeypatch.setattr(Path, "open", refuse)
    assert not any(copy.fill(root / "labs", [root / "labs/small.txt"]).iterdir())


@pytest.mark.parametrize(("system", "found"), [("win32", True), ("linux", False)])
def test_an_absolute_path_has_any_letter_case_on_windows(monkeypatch, system, found):
    monkeypatch.setattr("sys.platform", system)
    pattern = spelt_in_code(PureWindowsPath("C:/Users/Ann/Zajęcia 1"))
    assert bool(pattern.search(r"open('c:\\users\\ann\\ZAJĘCIA 1\\x.csv', 'w')")) == found


def test_links_are_copied_as_files_and_a_link_that_a_run_made_is_not_followed(root, tmp_path):
    try:
        (root / "labs/linked").symlink_to(root / "data")
    except OSError:
        pytest.skip("needs symbolic links")
    (root / "labs/loop").symlink_to(root)
    assert copied(root, "'linked', 'loop'") == {
        "labs/small.txt",
        "labs/linked/x.csv",
        "labs/linked/y.csv",
    }
    (tmp_path / "copy").mkdir()
    copy = ScratchCopy(tmp_path / "copy")
    working = copy.fill(root / "labs", [root / "labs/linked/x.csv"])
    (working / "linked/x.csv").write_text("lost")
    (working / "out").symlink_to(root / "data")
    copy.fill(root / "labs", [])
    assert (root / "data/x.csv").stat().st_size == 500
