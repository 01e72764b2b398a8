"""Every launcher gives the same bytes. Slurm is a real one, alone in namespaces of its own."""

import os
import shutil
import subprocess

import pytest

SWEEP = ["chalklab", "run", "-m", "experiment=iris_sgd", "model.max_updates=50", "seed=0,1"]
SWEEP += ["model.step=0.1,0.01", "hydra.sweeper.max_jobs=2"]

SLURM_CONF = """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName=node NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=node Default=YES State=UP
"""
# Whatever starts in here ends with this shell, the first process of its namespace.
WITH_SLURM = """
set -e
mount -t tmpfs tmpfs /run && mkdir /run/state /run/spool
hostname node
ip link set lo up && ip address add 127.0.0.2/8 dev lo
slurmctld && slurmd -N node
for _ in $(seq 300); do [ "$(sinfo --noheader --format=%T)" = idle ] && break; sleep 0.2; done
"$@"
scontrol --oneliner show jobs
"""
NAMESPACES = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def outcome(knn_built, tmp_path_factory, digests, stored_runs):
    def of(*command, **environment):
        project = knn_built.copy(tmp_path_factory.mktemp("launcher") / "a project")
        said = project.run(*command, **environment)
        assert "added 5 runs" in said
        return said, (digests(project, "outputs"), stored_runs(project))

    return of


@pytest.fixture(scope="module")
def basic(outcome):
    return outcome(*SWEEP)[1]


def test_joblib(outcome, basic):
    assert outcome(*SWEEP, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")[1] == basic


def test_slurm(outcome, request, tmp_path):
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "ip", "unshare"])):
        pytest.skip("needs Debian's slurmctld, slurmd, slurm-client and iproute2")
    if os.getuid() or subprocess.run([*NAMESPACES, "true"], check=False).returncode:
        pytest.skip("needs root and namespaces, to run Slurm apart from the machine")
    (tmp_path / "slurm.conf").write_text(SLURM_CONF.format(folder=tmp_path))
    command = [*NAMESPACES, "sh", "-c", WITH_SLURM, "sh", *SWEEP, "hydra/launcher=submitit_slurm"]
    said, result = outcome(*command, SLURM_CONF=str(tmp_path / "slurm.conf"))
    assert said.count("ArrayTaskId=") == 2
    assert result == request.getfixturevalue("basic")


def test_a_missing_slurm_extra_is_named(knn_project):
    without = (
        "import sys; sys.modules['hydra_plugins.hydra_submitit_launcher'] = None; "
        "import chalklab.__main__"
    )
    said = knn_project.run(
        "python", "-c", without, *SWEEP[1:], "hydra/launcher=submitit_slurm", status=1
    )
    [line] = said.splitlines()
    assert "pip install hydra-submitit-launcher" in line
