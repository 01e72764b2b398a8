"""Handing the command line to Hydra."""

import os
import sys
import uuid
from collections.abc import Sequence
from importlib.util import find_spec

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser

from chalklab.errors import ChalklabError
from chalklab.pipeline.composition import Composer, config_errors
from chalklab.pipeline.project import Project
from chalklab.pipeline.sweeps.worker import work

_ONLY_SHOWS = ("-c", "--cfg", "-i", "--info", "-h", "--help", "--hydra-help", "-sc")


def run(arguments: Sequence[str]) -> int:
    _require_launcher(arguments)
    project = Project.find()
    Composer(project)  # puts params.yaml where Hydra finds it
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, and prints no traceback
    with config_errors():
        if not any(argument.partition("=")[0] in _ONLY_SHOWS for argument in arguments):
            scratch = project.outputs / "jobs" / uuid.uuid4().hex[:8]
            flags = [each for each in arguments if "=" not in each or each.startswith("-")]
            overrides = [_for_the_sweeper(each) for each in arguments if each not in flags]
            place = scratch.as_posix().replace("'", "\\'")
            arguments = ["--multirun", *flags, f"hydra.sweep.dir='{place}'", *overrides]
        sys.argv = ["chalklab run", *arguments]
        hydra.main(str(project.conf), "config", version_base="1.3")(work)()
    return 0


def _require_launcher(arguments: Sequence[str]) -> None:
    wanted = any(each.startswith("hydra/launcher=submitit") for each in arguments)
    if wanted and find_spec("hydra_plugins.hydra_submitit_launcher") is None:
        raise ChalklabError(
            "Slurm needs Chalklab's `slurm` extra. Run `pip install hydra-submitit-launcher`."
        )


def _for_the_sweeper(argument: str) -> str:
    """Make a plain override a sweep over one value, which Hydra leaves to the sweeper.

    Hydra would apply it before any swept group is chosen, and so refuse `model.k=3` beside
    `experiment=a,b`.
    """
    [override] = OverridesParser.create().parse_overrides([argument])
    key, _, value = argument.partition("=")
    if override.is_hydra_override() or override.is_sweep_override() or key == "sweep":
        return argument
    return f"{key}=choice({value or repr('')})"
