"""`chalklab init` makes a whole project or none, with no git program."""

import shutil

import pygit2
import pytest

from chalklab.cli import INTERRUPTED, main
from chalklab.files import files_below
from chalklab.pipeline.template.new_project import SCRATCH

WORDS = {"cats": "purr whiskers milk", "dogs": "bark bone leash"}


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    for label, words in WORDS.items():
        (tmp_path / "pets" / label).mkdir(parents=True)
        for number in range(15):
            (tmp_path / "pets" / label / f"{number}.txt").write_text(f"{words} word{number}{label}")
    monkeypatch.chdir(tmp_path / "pets")
    monkeypatch.setenv("PATH", "")
    return tmp_path / "pets"


def test_a_project_inside_its_own_data_gets_one_copy_and_a_commit_without_it(corpus):
    before = files_below(corpus)
    assert main(["init", "study", "--data", "."]) == 0
    assert files_below(corpus / "study/data/raw/pets") == before
    repository = pygit2.Repository(corpus / "study")
    assert repository.status() == {}
    assert [each.name for each in repository.revparse_single("HEAD:data/raw")] == ["README.md"]


@pytest.mark.parametrize("exists", [False, True])
def test_an_interrupted_copy_leaves_the_folder_as_it_was(corpus, monkeypatch, exists):
    def interrupt(*_):
        raise KeyboardInterrupt

    folder = corpus.with_name("study")
    if exists:
        (folder / ".venv").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", interrupt)
        assert main(["init", str(folder), "--data", "."]) == INTERRUPTED
    assert folder.exists() == exists
    assert [each.name for each in folder.glob("*")] == [".venv"] * exists

    (folder / SCRATCH / "conf").mkdir(parents=True)  # as a killed command leaves it
    assert main(["init", str(folder), "--data", "."]) == 0
    assert not (folder / SCRATCH).exists()
