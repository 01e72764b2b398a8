"""`chalklab upgrade`, on projects that the code of earlier releases makes and runs."""

import compileall
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from chalklab.cli import init, upgrade
from chalklab.errors import ChalklabError
from chalklab.files import digest_path, read_json
from chalklab.pipeline import template
from chalklab.pipeline.project import Project
from chalklab.pipeline.template.merging import merge_file

CHECKOUT = Path(__file__).parents[2]
RELEASES = ["ffb70ec", "34b3faf"]
TABLE = "size,kind\n" + "".join(f"{n % 2 * 5 + n / 20},{'ab'[n % 2]}\n" for n in range(40))


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The released source, as a folder."""
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", f"--output={folder}.tar", request.param]
    if subprocess.run(command, cwd=CHECKOUT, capture_output=True).returncode:
        pytest.skip(f"needs the commit {request.param} in git's history")
    with tarfile.open(f"{folder}.tar") as archive:
        archive.extractall(folder, filter="data")
    compileall.compile_dir(folder / "src", quiet=1)  # or each stage might do so anew
    return folder


@pytest.fixture
def upgraded(monkeypatch):
    def run(root):
        monkeypatch.setattr(sys, "path", [*sys.path])
        monkeypatch.chdir(root)
        upgrade.main()
        once = digest_path(root)
        upgrade.main()
        assert digest_path(root) == once

    return run


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True)
def test_the_stored_first_template_is_the_releases(release):
    files = read_json(template.FIRST_TEMPLATE)
    assert files == {name: (release / name).read_text("utf-8") for name in files}
    assert {p.relative_to(release).as_posix() for p in release.glob("conf/**/*.*")} < files.keys()


@pytest.mark.slow
@pytest.mark.parametrize("data", [[], ["--data=../pets.csv", "--target=kind"]])
def test_an_unedited_project_becomes_a_new_one(release, sandbox, upgraded, data):
    sandbox.write("../pets.csv", TABLE)
    sandbox.run("chalklab", "init", ".", *data, PYTHONPATH=str(release / "src"))
    upgraded(sandbox.root)
    files = template.current_template(lectures=not data)
    assert files == {name: (sandbox.root / name).read_text("utf-8") for name in files}
    assert (sandbox.root / "conf/data/iris.yaml").exists() == (not data)


@pytest.mark.slow
def test_an_edited_project_stops_unharmed_and_then_gives_the_same_scores(
    release, sandbox, upgraded, digests
):
    project, old = sandbox, {"PYTHONPATH": str(release / "src")}
    project.run("chalklab", "init", ".", **old)
    place = {"classification_knn": {"chapter": "mine", "dataset": "classification"}}
    layout = {"datasets": ["classification"], "chapters": ["mine"], "experiments": place}
    project.update_yaml("conf/pipeline.yaml", layout)
    project.replace("params.yaml", "k: 3, p: 2}", "k: 7, p: 2}  # as in my notes")
    project.replace("dvc.yaml", "stages:\n", "stages:\n  mine:\n    cmd: echo hello\n")
    project.replace(".gitignore", "/build/\n", "/build/\n/thesis/\n")
    project.run("dvc", "repro", "plot", **old)
    scores = project.json("reports/metrics.json")["classification_knn"]["train"]
    project.write("reports/scores/notes.txt", "mine")
    project.write("reports/figures/notes.txt", "mine")

    before = digests(project, "reports")
    assert "Run `chalklab upgrade`." in project.run("dvc", "repro", "--force", status=255)
    assert digests(project, "reports") == before

    upgraded(project.root)
    assert "hello" in project.run("dvc", "repro")
    now = project.json("reports/metrics.json")["classification_knn"]["train"]
    assert now["confusion"] == scores["confusion"]
    assert now["log_loss"] == pytest.approx(scores["log_loss"], rel=1e-5)  # now rounded
    assert len(list(project.root.glob("reports/*/notes.txt"))) == 2
    assert "# as in my notes" in (project.root / "params.yaml").read_text()
    assert "/thesis/" in (project.root / ".gitignore").read_text()


def test_a_later_template_adds_removes_and_merges(tmp_path, monkeypatch, upgraded, capsys):
    root, later = tmp_path / "project", tmp_path / "later"
    init.main(root, data=None)
    shutil.copytree(root, later)
    monkeypatch.setattr(template, "TEMPLATE", later)
    for name in ("conf/model/new.yaml", "conf/model/taken.yaml", "conf/sweep/bandwidth.yaml"):
        (later / name).write_text("a: 1\n")
    for name in ("conf/model/knn.yaml", "conf/model/spline.yaml"):
        (later / name).unlink()
    for name in ("conf/model/taken.yaml", "conf/model/knn.yaml"):
        (root / name).write_text("mine: 1\n")
    (root / "conf/sweep/bandwidth.yaml").unlink()

    upgraded(root)
    texts = {path.stem: path.read_text() for path in root.glob("conf/*/*.yaml")}
    assert [texts[name] for name in ("new", "taken", "knn")] == ["a: 1\n", *["mine: 1\n"] * 2]
    assert not {"spline", "bandwidth"} & texts.keys()
    assert "taken.yaml: kept" in capsys.readouterr().out


def test_a_project_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "dvc.yaml").write_text("meta: {chalklab_format: 999}\n")
    with pytest.raises(ChalklabError, match="newer Chalklab"):
        template.require_current(Project(tmp_path))


@pytest.mark.parametrize(
    ("base", "user", "new", "merged", "conflicts"),
    [
        ("k: 3\n", "k: 5\n", "k: 3\ngrid: [1]\n", {"k": 5, "grid": [1]}, []),
        ("m: {k: 3, p: 2}\n", "m:\n  k: 5\n  p: 2\n", "m: {k: 3}\n", {"m": {"k": 5}}, []),
        ("m: {k: 3}\n", "m: {k: 5}\n", "m: {k: 4}\n", {"m": {"k": 5}}, ["m.k"]),
        ("k: 3\np: 2\n", "k: 5\np: 2\n", "p: 1\n", {"k": 5, "p": 1}, ["k"]),
        ("a: [x, y]\n", "a: [x, y, u]\n", "a: [n, y, z]\n", {"a": ["n", "y", "z", "u"]}, []),
        (
            "chapters: [x, y]",
            "chapters: [y]",
            "chapters: [x, n, y, z]",
            {"chapters": ["y", "z"]},
            [],
        ),
        ("a: [x, y]\n", "a: [y]\n", "a: [x, y, z]\n", {"a": ["y", "z"]}, []),
        (
            "a: 1\nb: 1\n",
            "c: 2\na: 1\nb: 1\n",
            "a: 1\nb: 1\nc: 3\n",
            {"a": 1, "b": 1, "c": 2},
            ["c"],
        ),
        ("a: x\n", "a: 'no'\n", "a: x\nb: null\n", {"a": "no", "b": None}, []),
    ],
)
def test_yaml_merges_key_by_key(base, user, new, merged, conflicts):
    header = "# @package _global_\n"
    text, found = merge_file("a.yaml", header + base, f"{header}# Mine.\n{user}", header + new)
    assert (yaml.safe_load(text), found) == (merged, conflicts)
    assert text.startswith(f"{header}# Mine.\n")


def test_other_text_merges_by_lines_or_stays_the_users():
    assert merge_file("a.md", "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n") == ("A\nb\nC\n", [])
    assert merge_file("a.md", "a\n", "mine\n", "ours\n") == ("mine\n", ["some lines"])
