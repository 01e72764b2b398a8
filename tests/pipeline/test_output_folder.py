"""Chalklab deletes only what it wrote."""

import subprocess
import sys

import pytest

from chalklab.errors import ChalklabError
from chalklab.files import files_below, write_json, write_text
from chalklab.pipeline.output_folder import MANIFEST, mirror, remove_exported, replacing_folder

KILLED = """
import os, sys
from pathlib import Path
from chalklab.pipeline.output_folder import replacing_folder
with replacing_folder(Path(sys.argv[1])) as folder:
    (folder / "half").touch()
    os._exit(9)
"""


def test_a_mirror_follows_its_source_around_the_users_files(tmp_path):
    source, folder = tmp_path / "source", tmp_path / "folder"
    write_text(folder / "runs/mine.png", "mine")
    for name in ("runs/a.png", "old/b.png"):
        write_text(source / name, "1")
    mirror(source, folder)
    (source / "old/b.png").unlink()
    write_text(source / "runs/a.png", "2")
    mirror(source, folder)
    assert files_below(folder) == [MANIFEST, "runs/a.png", "runs/mine.png"]
    assert (folder / "runs/a.png").read_text() == "2"

    write_text(source / "runs/mine.png", "ours")
    with pytest.raises(ChalklabError, match="not Chalklab's to replace"):
        mirror(source, folder, adopt=True)
    remove_exported(folder)
    assert files_below(folder) == ["runs/mine.png"]
    assert (folder / "runs/mine.png").read_text() == "mine"


def test_an_inventory_cannot_reach_outside_its_folder(tmp_path):
    write_text(tmp_path / "thesis.tex", "mine")
    write_json(tmp_path / "out" / MANIFEST, {"files": ["../thesis.tex", f"{tmp_path}/thesis.tex"]})
    remove_exported(tmp_path / "out")
    assert files_below(tmp_path) == ["thesis.tex"]


def test_a_killed_commands_scratch_folder_goes_and_a_running_ones_stays(tmp_path):
    write_text(tmp_path / ".thesis.partial", "mine")
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed"]).returncode == 9
    assert len(list(tmp_path.glob(".killed.*.partial"))) == 1
    with replacing_folder(tmp_path / "slow") as slow:
        write_text(slow / "a", "")
        with replacing_folder(tmp_path / "quick") as quick:
            write_text(quick / "a", "")
    assert sorted(each.name for each in tmp_path.iterdir()) == [".thesis.partial", "quick", "slow"]
    assert (tmp_path / "slow/a").exists()
