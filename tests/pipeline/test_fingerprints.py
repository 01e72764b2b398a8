"""A fingerprint covers the code that is really loaded, and little else."""

import sys
from collections import defaultdict

import pytest
import yaml
from hydra import initialize_config_dir

from chalklab.files import digest_of, digest_path
from chalklab.pipeline import fingerprints, lectures
from chalklab.pipeline.composition import Composer
from chalklab.pipeline.fingerprints import code_digest, imports, libraries, names_in
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import configure, fingerprint
from chalklab.pipeline.sweeps.points import code_of


def forget():
    """Start as a new process would."""
    for module in (fingerprints, imports, libraries):
        for each in vars(module).values():
            getattr(each, "cache_clear", lambda: None)()
    sys.path_importer_cache.clear()


@pytest.fixture
def covered(monkeypatch):
    """Map each digest that `code_digest` returns to the modules and releases in it."""
    contents = {}

    def spy(*values):
        if isinstance(values[0], dict):
            contents[digest_of(*values)] = set(values[0])
            for inner in values[1:]:  # a lecture's folder, and what that imports
                contents[digest_of(*values)] |= contents.get(inner, set())
        return digest_of(*values)

    monkeypatch.setattr(fingerprints, "digest_of", spy)
    return contents


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("source", "edited", "matters"),
    [
        ("import helper", "helper.py", True),
        ("import helper", "kit/part.py", False),
        ("def f():\n    from kit.part import x", "kit/__init__.py", True),
        ("from kit import *", "kit/part.py", True),
        ("import loose.part", "loose/part.py", True),
        ("if TYPE_CHECKING:\n    import helper", "helper.py", False),
        ("importlib.import_module('helper')", "helper.py", True),
        ("importlib.import_module('helper')", "kit/part.py", False),
        ("import_module(f'kit.{name}')", "kit/part.py", True),
        ("import_module(f'kit.{name}')", "helper.py", False),
        ("__import__('loose.' + name)", "loose/part.py", True),
        ("from importlib import import_module as load\nload(name)", "kit/part.py", True),
    ],
)
def test_a_helper_outside_the_project_counts(tmp_path, monkeypatch, source, edited, matters):
    outside = tmp_path / "outside"
    write(outside, dict.fromkeys(["helper.py", "kit/__init__.py", "kit/part.py"], ""))
    write(outside, {"loose/part.py": "", "unfinished.py": "def ("})
    write(tmp_path, {"project/mine.py": source})
    monkeypatch.setattr(sys, "path", [str(outside)])
    forget()
    before = code_digest(Project(tmp_path / "project"), "mine.Model")
    write(outside, {edited: "x = 1"})
    forget()
    after = code_digest(Project(tmp_path / "project"), "mine.Model")
    forget()
    assert (after != before) == matters


@pytest.mark.parametrize(
    ("source", "settings", "edited", "matters"),
    [
        ("open('lists/stop words.txt')", {}, "lists/stop words.txt", True),
        ("Path(__file__).with_name('słowa.txt')", {}, "src/słowa.txt", True),
        ("", {"steps": [{"words": "lists/stop.txt"}]}, "lists/stop.txt", True),
        ("open('lists/stop.txt')", {}, "lists/other.txt", False),
        ("open('reports/log.txt', 'w')", {}, "reports/log.txt", False),
        (repr("long " * 100 + ".txt"), {}, "lists/stop.txt", False),
    ],
)
def test_a_file_that_a_model_names_counts(tmp_path, source, settings, edited, matters):
    seen = set()
    for text in ("a", "the"):
        write(tmp_path, {"src/mine.py": source, edited: text})
        forget()
        seen.add(code_digest(Project(tmp_path), *names_in({"_target_": "mine.Model"} | settings)))
    assert len(seen) == 1 + matters


@pytest.mark.parametrize(
    ("source", "has_logistic"),
    [
        ("from chalklab import models\nmodels.KNNClassifier", False),
        ("import chalklab.models as m\nm.KNNClassifier()", False),
        ("import chalklab\nchalklab.models.KNNClassifier", False),
        ("from chalklab.models import KNNClassifier", False),
        ("from chalklab import models\ngetattr(models, name)", True),
    ],
)
def test_a_lazily_imported_model_counts_alone(tmp_path, covered, source, has_logistic):
    write(tmp_path, {"mine.py": source})
    modules = covered[code_digest(Project(tmp_path), "mine.Model")]
    assert "chalklab.models.knn" in modules
    assert ("chalklab.models.logistic" in modules) == has_logistic


def test_a_library_counts_by_release_and_a_local_installation_by_text(tmp_path, monkeypatch):
    def digest():
        forget()
        return code_digest(Project(tmp_path), "boost.Model")

    site = tmp_path / "site-packages"
    write(site, {"boost/__init__.py": "", "core-2.dist-info/RECORD": "core.py,,\n"})
    about = {"RECORD": "boost/__init__.py,,\n", "METADATA": "Name: x\nRequires-Dist: Core>=2\n"}
    write(site / "py_boost-1.0.dist-info", about)
    monkeypatch.syspath_prepend(site)
    seen = [digest()]
    (site / "py_boost-1.0.dist-info").rename(site / "py_boost-1.1.dist-info")
    seen.append(digest())
    (site / "core-2.dist-info").rename(site / "core-3.dist-info")
    seen.append(digest())
    write(site, {"py_boost-1.1.dist-info/direct_url.json": "{}"})
    seen.append(digest())
    write(site, {"boost/__init__.py": "x = 1"})
    seen.append(digest())
    forget()
    assert len(set(seen)) == len(seen)


@pytest.mark.slow
def test_a_linked_class_folder_counts(new_project, tmp_path):
    root = new_project(experiments=["classification_knn"]).root
    write(tmp_path, {"cats/1.txt": "purr"})
    (root / "data/raw/pets").mkdir()
    (root / "data/raw/pets/cats").symlink_to(tmp_path / "cats")
    (tmp_path / "cats/loop").symlink_to(root / "data/raw/pets")
    seen = []
    for text in ("purr", "miaow"):
        write(tmp_path, {"cats/1.txt": text})
        fingerprint.main(Project(root))
        seen += [(root / "build/code/prepare").read_text(), digest_path(root / "data/raw/pets")]
    assert len(set(seen)) == 4


def loaded_by(log):
    """Read what probes/sitecustomize.py noted: the modules of ours in each kind of process."""
    modules = defaultdict(set)
    for process, name in map(str.split, log.read_text().splitlines()):
        modules[process].add(name)
    return dict(modules)


@pytest.mark.slow
def test_every_stage_depends_on_all_that_it_loads(new_project, probes, covered, monkeypatch):
    project = new_project(experiments=["iris_least_squares"])
    project.replace("conf/pipeline.yaml", "mine", "B")  # with its lecture
    project.update_yaml("conf/pipeline.yaml", {"comparisons": ["iris"]})
    log = project.root.with_name("modules.txt")
    project.run("dvc", "repro", "book", CHALKLAB_WARM="0", PROBE_MODULES=str(log), **probes)

    # Here a stage's file holds all of its digests, so that each can be looked up.
    for module in (fingerprint, lectures):
        monkeypatch.setattr(module, "digest_of", lambda *values: str(values))
    fingerprint.main(Project(project.root))
    configure.main(Project(project.root))
    stages = yaml.safe_load((project.root / "dvc.lock").read_bytes())["stages"]
    loaded = loaded_by(log)
    assert {name.partition("@")[0] for name in stages} == {"fingerprint", *fingerprint.STAGES}
    for name in stages.keys() - {"fingerprint"}:
        paths = [project.root / each["path"] for each in stages[name]["deps"]]
        paths += [file for path in paths for file in path.glob("*/trained.json")]
        text = b"".join(path.read_bytes() for path in paths if path.is_file())
        known = set().union(*(each for key, each in covered.items() if key.encode() in text))
        assert loaded[name] - known == set(), name
        if name == "train@iris_least_squares":
            assert "chalklab.models.knn" not in known


@pytest.mark.slow
def test_a_point_depends_on_all_that_it_loads(new_project, probes, covered, tmp_path):
    project = new_project(experiments=["classification_knn"])
    log = tmp_path / "modules.txt"
    sweep = ["experiment=classification_knn", "model.k=1,5"]
    # A launcher's process loads what a point needs, and none of what plans or ranks a sweep.
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    project.run("chalklab", "run", "-m", *sweep, *launcher, PROBE_MODULES=str(log), **probes)
    loaded = loaded_by(log)["worker"]

    composer = Composer(Project(project.root))
    with initialize_config_dir(str(project.root / "conf"), version_base="1.3"):
        settings, _ = composer.settings({"experiment": "classification_knn"})
    assert "chalklab.models.knn" in loaded
    assert loaded - covered[code_of(composer.project, settings)] == set()
