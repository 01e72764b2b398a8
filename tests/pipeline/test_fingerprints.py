"""A fingerprint covers all that the code may read, and for Chalklab's own code little else."""

import json
import os
import sys
from collections import defaultdict
from functools import partial

import pytest
import yaml

from chalklab.pipeline import fingerprints, lectures
from chalklab.pipeline.fingerprints import ENTRY_POINT, inputs, libraries, loose_files, model_digest
from chalklab.pipeline.fingerprints.source import modules_behind
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import fingerprint

MINE = {"_target_": "mine.Model"}
FOREST = {"_target_": "sklearn.ensemble.RandomForestClassifier"}


def forget():
    """Start as a new process would."""
    for module in (fingerprints, inputs, libraries, loose_files, lectures):
        for each in vars(module).values():
            getattr(each, "cache_clear", lambda: None)()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path / name) for name in ("path", "site-packages")])
    write(tmp_path, {"project/mine.py": "", "project/kit/__init__.py": ""})

    def of(config=MINE):
        forget()
        return model_digest(Project(tmp_path / "project"), config)

    yield of
    forget()


@pytest.mark.parametrize(
    ("config", "edited", "matters"),
    [
        (MINE, "helper.py", True),
        (MINE, "loose/part.py", True),
        (MINE, "../path/tools/part.py", True),
        (MINE, "kit/stop words.txt", True),
        (MINE, "src/słowa.txt", True),
        (MINE, "data/extra/n.csv", True),
        (MINE, "stop.txt", True),
        (MINE, "word lists/pl.csv", True),
        (MINE | {"steps": [{"words": "lists/stop"}]}, "lists/stop", True),
        ({"_target_": "lectures.one.trees.Stump"}, "lectures/one/trees.py", True),
        (FOREST | {"estimator": MINE}, "mine.py", True),
        (MINE, "fit.log", False),
        (MINE, "slurm-7.out", False),
        (MINE, "dvc.lock", False),
        (MINE, "mlflow.db-wal", False),
        (FOREST, "stop.txt", False),
        (MINE, "src/fit.log", False),
        (MINE | {"log": "fit.log"}, "fit.log", False),
        (MINE | {"log": "reports/fits.csv"}, "reports/fits.csv", False),
        (MINE | {"note": "long " * 100}, "notes.md", False),
        (MINE, "lectures/one/results.py", False),
        (MINE, ".venv/lib/tool.py", False),
        (FOREST, "mine.py", False),
        (FOREST, "data/extra/n.csv", False),
    ],
)
def test_what_a_model_depends_on(tmp_path, digest, config, edited, matters):
    seen = set()
    for text in ("a", "the"):
        write(tmp_path / "project", {edited: text})
        seen.add(digest(config))
    assert len(seen) == 1 + matters


@pytest.mark.parametrize(
    "log", ["calls.txt", "boost_info/errors.tsv", "logs/fits.csv", "src/fits.csv", "kit/fits.csv"]
)
def test_what_a_class_writes_counts_only_once_the_user_edits_it(tmp_path, digest, log):
    project = Project(tmp_path / "project")
    write(project.root, {"stop.txt": "a", "logs/old.csv": ""})
    digest = partial(digest, MINE | {"log": log})
    before = digest()
    for text in ("fit", "fit fit"):
        with loose_files.noting_outputs(project):
            write(project.root, {log: text})
        assert digest() == before
    os.utime(project.root / log, (0, 0))  # as in a copy of the project
    assert digest() == before
    with loose_files.noting_outputs(project):
        write(project.root, {"stop.txt": "an"})  # by the user, while a model trains
    assert (edited := digest()) != before
    write(project.root, {log: "my own words"})
    assert digest() != edited


def test_a_commands_results_count_and_a_growing_log_is_no_change_of_code(tmp_path, digest):
    project, config = Project(tmp_path / "project"), MINE | {"log": "src/fits.csv"}
    before, code = digest(config), fingerprints.model_code_digest(project, config)
    with loose_files.noting_outputs(project, project.root / "results"):
        write(project.root, {"src/fits.csv": "fit", "results/metrics.json": "{}"})
        forget()
        assert fingerprints.model_code_digest(project, config) == code
    assert digest(config) != before
    write(project.root, {"mine.py": "edited = True"})
    forget()
    assert fingerprints.model_code_digest(project, config) != code


@pytest.mark.parametrize(
    ("code", "edited", "matters"),
    [
        ("", "marks.csv", True),
        ("", "lectures/two/tables/marks.csv", True),
        ("from lectures.two import view", "lectures/two/view.py", True),
        ("", "lectures/two/view.py", False),
        ("from lectures.two import view", "lectures/two/lecture.md", False),
        ("", "lectures/one/lecture.md", False),
        ("", "README.md", False),
    ],
)
def test_what_a_lecture_depends_on(tmp_path, digest, code, edited, matters):
    project, seen = Project(tmp_path / "project"), set()
    write(project.lectures, {"one/results.py": code, "one/lecture.md": "", "two/lecture.md": ""})
    for text in ("a", "the"):
        write(project.root, {edited: text})
        forget()
        seen.add(lectures.results_digest(project, project.lectures / "one"))
    assert len(seen) == 1 + matters


def test_a_library_counts_by_version_and_a_local_installation_by_content(tmp_path, digest):
    site, kit = tmp_path / "site-packages", tmp_path / "kit"
    seen = [digest()]
    write(site, {"boost-1.0.dist-info/RECORD": "boost.py,one"})
    seen.append(digest())
    (site / "boost-1.0.dist-info").rename(about := site / "boost-1.1.dist-info")
    seen.append(digest())

    origin = {"url": kit.as_uri(), "dir_info": {}}
    write(about, {"direct_url.json": json.dumps(origin), "INSTALLER": "conda"})
    assert digest() == seen[-1]
    for files in ({"INSTALLER": "pip"}, {"RECORD": "boost.py,two"}):
        write(about, files)
        seen.append(digest())
    write(about, {"direct_url.json": json.dumps(origin | {"dir_info": {"editable": True}})})
    for text in ("x = 1", "x = 2"):
        write(kit, {"boost.py": text})
        seen.append(digest())
    assert len(set(seen)) == len(seen)


def test_only_what_chalklab_requires_counts_for_its_own_models(tmp_path, digest):
    site = tmp_path / "site-packages"
    required = "Requires-Dist: Top>=2\nRequires-Dist: tool; extra == 'dev'\n"
    write(site, {"chalklab-1.dist-info/METADATA": required})
    write(site, {"top-2.dist-info/METADATA": "Requires-Dist: deep.core; os_name != 'nt'\n"})
    before = digest(FOREST)
    write(site, {"tool-1.dist-info/METADATA": ""})
    assert digest(FOREST) == before
    write(site, {"deep_core-1.dist-info/METADATA": ""})
    assert digest(FOREST) != before


def test_a_lock_stands_for_the_versions_that_it_pins(tmp_path, digest):
    write(tmp_path, {"project/requirements.lock": "py-test==8.1 ; python_version > '3'\n"})
    before = digest()
    write(tmp_path, {"site-packages/py_test-8.1.dist-info/METADATA": ""})
    assert digest() == before
    write(tmp_path, {"path/py_test-9.0.dist-info/METADATA": ""})
    assert digest() != before


def test_a_lazily_imported_model_counts_alone():
    modules = modules_behind("chalklab.pipeline.stages.train", "chalklab.models.KNNClassifier")
    assert "chalklab.models.knn" in modules
    assert "chalklab.models.logistic" not in modules


@pytest.mark.slow
def test_a_linked_folder_of_data_counts(new_project, tmp_path):
    root = new_project(chapters=["B"]).root
    write(tmp_path, {"cats/1.txt": "purr"})
    (root / "data/pets").mkdir()
    (root / "data/pets/cats").symlink_to(tmp_path / "cats")
    (tmp_path / "cats/loop").symlink_to(root / "data/pets")
    seen = []
    for text in ("purr", "miaow"):
        write(tmp_path, {"cats/1.txt": text})
        fingerprint.main(Project(root))
        seen += [(root / "build/code" / name).read_text() for name in ("prepare", "chapters/B")]
    assert len(set(seen)) == 4


def loaded_by(log):
    """Read what probes/sitecustomize.py noted: the modules of ours in each kind of process."""
    modules = defaultdict(set)
    for process, name in map(str.split, log.read_text().splitlines()):
        modules[process].add(name)
    return dict(modules)


@pytest.mark.slow
def test_every_stage_depends_on_all_that_it_loads(new_project, probes):
    project = new_project(experiments=["iris_least_squares"])
    project.update_yaml("conf/pipeline.yaml", {"comparisons": ["iris"]})
    log = project.root.with_name("modules.txt")
    project.run("dvc", "repro", "book", CHALKLAB_WARM="0", PROBE_MODULES=str(log), **probes)

    stages = yaml.safe_load((project.root / "dvc.lock").read_bytes())["stages"]
    assert {name.partition("@")[0] for name in stages} == {"fingerprint", *fingerprint.STAGES}
    configs = [path.read_text() for path in project.root.glob("build/config/*/*.yaml")]
    models = [line.split()[-1] for text in configs for line in text.splitlines() if "_tar" in line]
    loaded = loaded_by(log)
    for name in stages.keys() - {"fingerprint"}:
        stage = name.partition("@")[0]
        if stage not in ("configure", "prepare"):  # these depend on the whole package
            named = models if stage in ("train", "evaluate", "compare") else []
            known = modules_behind(*ENTRY_POINT, f"chalklab.pipeline.stages.{stage}", *named)
            assert loaded[name] - known == set(), name


@pytest.mark.slow
def test_a_point_depends_on_all_that_it_loads(new_project, probes, tmp_path):
    project = new_project(experiments=["classification_knn"])
    log = tmp_path / "modules.txt"
    sweep = ["experiment=classification_knn", "model.k=1,5"]
    # A launcher's process loads what a point needs, and none of what plans or ranks a sweep.
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    project.run("chalklab", "run", "-m", *sweep, *launcher, PROBE_MODULES=str(log), **probes)
    loaded = loaded_by(log)["worker"]

    worker, model = "chalklab.pipeline.sweeps.worker", "chalklab.models.KNNClassifier"
    assert "chalklab.models.knn" in loaded
    assert loaded - modules_behind(*ENTRY_POINT, worker, model) == set()
