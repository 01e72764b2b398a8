"""A project around a user's table, inside a larger repository, shared through a DVC remote."""

import re

import pytest

from chalklab.cli import init

pytestmark = pytest.mark.slow

TABLE = "size,kind\n" + "".join(f"{n % 2 * 5 + n / 20},{'ab'[n % 2]}\n" for n in range(40))
NOTES = [f"reports/{folder}/notes.txt" for folder in ("comparisons/pets", "figures", "scores")]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, sandbox_at):
    """The owner's project after `dvc repro`, `dvc add`, a commit and `dvc push`."""
    top = tmp_path_factory.mktemp("shared")
    repository = sandbox_at(top / "repository")
    repository.write("../pets.csv", TABLE)
    repository.run("git", "init", "--quiet")
    repository.run("chalklab", "init", "study", "--data=../pets.csv", "--target=kind", "--folds=2")
    project = sandbox_at(repository.root / "study")
    project.environment["DVC_SITE_CACHE_DIR"] = str(top / "dvc-site")
    project.run("dvc", "add", "data/raw/pets.csv")
    project.run("dvc", "repro")
    project.run("dvc", "remote", "add", "--default", "shelf", top / "shelf")
    project.commit()
    project.run("dvc", "push")
    return project


@pytest.fixture
def teammate(shared, tmp_path, sandbox_at):
    shared.run("git", "clone", "--quiet", shared.root.parent, tmp_path / "clone")
    clone = sandbox_at(tmp_path / "clone/study")
    clone.environment["DVC_SITE_CACHE_DIR"] = str(tmp_path / "dvc-site")
    clone.run("dvc", "pull")
    return clone


def test_git_gets_the_pointer_alone_and_no_second_repository(shared):
    assert not (shared.root / ".git").exists()
    tracked = shared.run("git", "ls-files", "data").split()
    assert tracked == ["data/raw/README.md", "data/raw/pets.csv.dvc"]


def test_a_folder_that_the_repository_ignores_gets_its_own(sandbox):
    sandbox.run("git", "init", "--quiet")
    sandbox.write(".gitignore", "/scratch/\n")
    init.main(sandbox.root / "scratch/trial", data=None)
    assert (sandbox.root / "scratch/trial/.git").is_dir()


def test_a_teammate_gets_the_results_and_keeps_their_own_files(shared, teammate, digests):
    def notes():
        return [(teammate.root / name).read_text() for name in NOTES]

    for name in NOTES:
        teammate.write(name, name)
    said = teammate.run("dvc", "repro")
    assert re.findall(r"Running stage '(.+)':", said) == ["fingerprint", "publish"]
    tops = "data", "build", "reports"
    assert digests(teammate, *tops).items() >= digests(shared, *tops).items()

    teammate.run("dvc", "repro", "--force")
    teammate.run("dvc", "pull", "--force")
    assert notes() == NOTES
    assert teammate.run("git", "status", "--short", "--untracked-files=no") == ""

    teammate.write("conf/data/other.yaml", "source: {path: pets.csv}\ntarget: kind\n")
    teammate.update_yaml("conf/pipeline.yaml", {"datasets": ["other"], "comparisons": ["other"]})
    teammate.run("dvc", "repro", "configure")
    teammate.run("dvc", "checkout", status=None)  # which deletes the outputs of former stages
    assert notes() == NOTES
    assert list(digests(teammate, "reports/comparisons")) == NOTES[:1]


def test_without_the_raw_file_the_pulled_data_stays(teammate):
    for path in teammate.root.glob("data/raw/pets.*"):
        path.unlink()
    assert "`dvc add data/raw/pets.csv`" in teammate.run("dvc", "repro", status=255)
    assert (teammate.root / "build/data/pets.parquet").exists()
