"""SIGKILL, Ctrl-C and a full disk at seeded moments. CHALKLAB_ALL_FAULTS=1 runs the full set.

A moment is the n-th change that a run makes to the project, plus a few function calls. So it is
the same on a busy machine, and it falls where a fault can do harm.
"""

import os
import random
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pytest
import yaml
from dvc.schema import COMPILED_LOCKFILE_SCHEMA

from chalklab.pipeline.lock_guard import is_cut_short
from chalklab.pipeline.output_folder import MANIFEST

pytestmark = pytest.mark.slow

ALL = bool(os.environ.get("CHALKLAB_ALL_FAULTS"))
COMMANDS = {
    "pipeline": ["dvc", "repro"],
    "sweep": ["chalklab", "run", "-m", "experiment=classification_knn", "model.k=1,2,4,5"],
}
RESULTS = ["data", "build", "reports", "outputs/data", "outputs/points", "outputs/sweeps"]
WORKING, PUBLISHING, WRITING_LOCK = ".", "p", "l"

# Runs a command on a small file system that takes the project's place, and keeps what is left.
ON_A_SMALL_DISK = """
size=$1; shift; cd ..
cp -a project before && mount -t tmpfs -o size=$size tmpfs project && cp -a before/. project || exit
(cd project && "$@")
sleep 1
cp -a project after
"""
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@dataclass
class Undisturbed:
    start: Any
    command: list[str]
    writes: str
    files: dict[str, str]
    runs: list[Any]
    growth: int


def bytes_on_disk(project):
    return sum(
        -(-each.stat().st_size // 4096) * 4096 for each in project.root.rglob("*") if each.is_file()
    )


def watched(project, probes):
    return probes | {"PROBE_ROOT": str(project.root), "PROBE_WRITES": f"{project.root}.writes"}


@pytest.fixture(scope="module", params=COMMANDS)
def undisturbed(request, new_project, tmp_path_factory, probes, digests, stored_runs):
    """The pipeline starts from nothing; the sweep, beside the pipeline's results and store."""
    if request.param == "pipeline":
        start = new_project(experiments=["classification_knn"])
        rows = [
            f"{int(n % 3 == 0)}\t{n / 10 - 1:.1f}\t{n * 7 % 20 / 10 - 1:.1f}\n" for n in range(20)
        ]
        start.write("data/raw/classification.tsv", "".join(rows))
    else:
        start = request.getfixturevalue("knn_built")
    project = start.copy(tmp_path_factory.mktemp("undisturbed") / "project")
    project.run(*COMMANDS[request.param], **watched(project, probes))
    return Undisturbed(
        start,
        COMMANDS[request.param],
        project.root.with_suffix(".writes").read_text(),
        digests(project, *RESULTS, "dvc.lock"),
        stored_runs(project),
        bytes_on_disk(project) - bytes_on_disk(start),
    )


@pytest.fixture
def project(undisturbed, tmp_path, probes):
    project = undisturbed.start.copy(tmp_path / "project")
    project.environment |= probes  # PYTHONPATH is an input of the stages
    return project


@pytest.fixture
def strike(project, undisturbed, probes):
    """Run the command in a process group of its own, which gets a signal at a seeded moment."""

    def run(number, phase, seed):
        rng = random.Random(f"{number} {phase} {seed}")
        moments = [at for at, kind in enumerate(undisturbed.writes, start=1) if kind == phase]
        moment = {
            "AT": rng.choice(moments),
            "CALLS": int(60 ** rng.random()) + 50 * (phase == WRITING_LOCK),
            "SIGNAL": int(number),
        }
        return subprocess.run(
            undisturbed.command,
            cwd=project.root,
            env=project.environment
            | watched(project, probes)
            | {f"PROBE_{name}": str(value) for name, value in moment.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            timeout=600,
        )

    return run


@pytest.fixture
def assert_recovers(project, undisturbed, digests, stored_runs):
    def visible(files):
        return {
            name: each for name, each in files.items() if "/." not in name.removesuffix(MANIFEST)
        }

    def check():
        left = visible(digests(project, *RESULTS))
        assert left.items() <= undisturbed.files.items()  # whatever has a result's name is whole
        kept = digests(project, *RESULTS)
        assert kept.items() >= digests(undisturbed.start, *RESULTS).items()  # nothing is lost
        points = {at: at.stat().st_ino for at in project.root.glob("outputs/points/[!.]*")}

        project.run(*undisturbed.command)
        assert visible(digests(project, *RESULTS, "dvc.lock")) == visible(undisturbed.files)
        assert stored_runs(project) == undisturbed.runs
        assert not list(project.root.glob("outputs/points/.*"))
        assert points == {at: at.stat().st_ino for at in points}  # and was not computed again

    return check


@pytest.mark.parametrize(
    ("phase", "seed"),
    [(WORKING, seed) for seed in range(14 if ALL else 1)]
    + [(PUBLISHING, seed) for seed in range(8 if ALL else 1)],
)
def test_sigkill(strike, assert_recovers, phase, seed):
    assert strike(signal.SIGKILL, phase, seed).returncode == -signal.SIGKILL
    assert_recovers()


@pytest.mark.parametrize(
    ("phase", "seed"),
    [(WORKING, 0), (WORKING, 1), (PUBLISHING, 0), (PUBLISHING, 1)][: None if ALL else 1],
)
def test_ctrl_c(strike, assert_recovers, phase, seed):
    done = strike(signal.SIGINT, phase, seed)
    assert done.returncode != 0
    assert "interrupted" in done.stdout
    assert "Traceback" not in done.stdout
    assert_recovers()


@pytest.mark.parametrize("undisturbed", ["pipeline"], indirect=True)
@pytest.mark.parametrize("seed", range(3 if ALL else 1))
def test_sigkill_while_dvc_writes_its_lock(strike, assert_recovers, seed):
    assert strike(signal.SIGKILL, WRITING_LOCK, seed).returncode == -signal.SIGKILL
    assert_recovers()


def test_a_cut_lock_is_either_noticed_or_readable(knn_built):
    lock = (knn_built.root / "dvc.lock").read_bytes()
    assert not is_cut_short(lock)
    for length in range(len(lock)):
        if not is_cut_short(lock[:length]):
            COMPILED_LOCKFILE_SCHEMA(yaml.load(lock[:length], yaml.CSafeLoader))


@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.2, 0.4, 0.7] if ALL else [0.2])
def test_full_disk(project, undisturbed, assert_recovers, share):
    if subprocess.run(["env", *OWN_MOUNTS, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, for a small file system")
    size = bytes_on_disk(project) + int(share * undisturbed.growth)
    on_small_disk = [*OWN_MOUNTS, "sh", "-c", ON_A_SMALL_DISK, "sh", size]
    said = project.run(*on_small_disk, *undisturbed.command, fork=False)
    shutil.rmtree(project.root)
    project.root.with_name("after").rename(project.root)
    # The last is DVC's, when its trial of a link finds no room.
    assert re.search("No space left|SQLITE_FULL|disk is not full|No possible cache link", said), (
        said
    )
    assert_recovers()


@pytest.mark.parametrize("undisturbed", ["sweep"], indirect=True)
def test_four_sweeps_at_once_on_a_fresh_project(
    undisturbed, new_project, digests, stored_runs, probes
):
    project = new_project(experiments=["classification_knn"])
    project.environment |= probes
    overlapping = [*undisturbed.command[:-1], "model.k=5,6"]
    with ThreadPoolExecutor() as pool:
        said = pool.map(lambda sweep: project.run(*sweep), [undisturbed.command, overlapping] * 2)

    assert "warning" not in "".join(said)
    alone = {name: each for name, each in undisturbed.files.items() if name.startswith("outputs")}
    assert digests(project, "outputs").items() > alone.items()
    runs = stored_runs(project)
    assert [run[1] for run in runs] == ["FINISHED"] * (2 + 6)  # each sweep has all its points
    assert all(run in runs for run in undisturbed.runs if run[0].startswith(("k=", "sweep")))
