"""Handing the command line to Hydra."""

import argparse
import os
import sys
import uuid
from collections.abc import Sequence
from contextvars import ContextVar
from importlib.util import find_spec
from typing import NamedTuple

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import OverrideParseException

from chalklab.errors import ChalklabError
from chalklab.pipeline.composition import Composer
from chalklab.pipeline.config_files import config_errors
from chalklab.pipeline.project import Project
from chalklab.pipeline.sweeps.worker import work
from chalklab.pipeline.template import require_current
from chalklab.tracking.background import Publish


class Request(NamedTuple):
    """What the sweeper is asked for.

    Hydra would apply a plain override before it chooses any swept group or variant, and so refuse
    `model.k=3` beside `experiment=a,b`. So the overrides of a run go to the sweeper this way.
    """

    composer: Composer
    overrides: list[str]
    shows: bool  # --cfg job
    package: str | None
    publish: Publish


REQUEST: ContextVar[Request] = ContextVar("request")


def run(project: Project, arguments: Sequence[str], publish: Publish) -> None:
    options, rest = _parser().parse_known_args(arguments)
    if options.config_path or options.config_name:
        raise ChalklabError(
            "`chalklab run` always starts from the project's conf/config.yaml. "
            "--config-dir adds a folder of further configs."
        )
    flags = [each for each in rest if each.startswith("-")]
    flags += ["--config-dir", options.config_dir] if options.config_dir else []
    for_hydra, for_runs = _split_overrides([each for each in rest if not each.startswith("-")])

    require_current(project)
    composer = Composer(project)
    is_ready = any(each.startswith("sweep=") for each in for_hydra)
    shows_runs = options.cfg == "job" and (is_ready or bool(for_runs))
    REQUEST.set(Request(composer, for_runs, shows_runs, options.package, publish))
    if options.info:
        flags += ["--info", options.info, *for_runs]
    elif options.cfg and not shows_runs:
        flags += ["--cfg", options.cfg]
        flags += ["--package", options.package] if options.package else []
    elif not {"-h", "--help", "--hydra-help", "-sc", "--shell-completion"} & set(flags):
        place = (project.outputs / "jobs" / uuid.uuid4().hex[:8]).as_posix().replace("'", "\\'")
        flags += ["--multirun", f"hydra.sweep.dir='{place}'"]
    sys.argv = ["chalklab run", *flags, *for_hydra]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, and prints no traceback
    with config_errors():
        hydra.main(str(project.conf), "config", version_base="1.3")(work)()


def _parser() -> argparse.ArgumentParser:
    """Parse those of Hydra's flags that take a value, or that change nothing here."""
    parser = argparse.ArgumentParser("chalklab run", add_help=False, allow_abbrev=False)
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.add_argument("--package", "-p")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--config-path", "-cp")
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--multirun", "-m", "--run", "-r", "--resolve", action="store_true")
    return parser


def _split_overrides(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Return the overrides that set Hydra up, and those that describe the runs."""
    for_hydra, for_runs = [], []
    for argument in arguments:
        override = _parsed(argument)
        key = override.key_or_group
        if key == "hydra/sweeper":
            if override.is_sweep_override() or override.value() not in ("basic", "chalklab"):
                raise ChalklabError(
                    f"{argument} cannot be used: Chalklab's sweeper runs the grid that Hydra's "
                    "basic one does, and it alone ranks the points and keeps them."
                )
        elif key == "sweep" and override.is_sweep_override():
            raise ChalklabError("Name one ready sweep at a time.")
        elif override.is_hydra_override() or key == "sweep":
            for_hydra.append(argument)
        else:
            for_runs.append(argument)
    wants_slurm = any(each.startswith("hydra/launcher=submitit") for each in for_hydra)
    if wants_slurm and find_spec("hydra_plugins.hydra_submitit_launcher") is None:
        raise ChalklabError(
            "Slurm needs Chalklab's `slurm` extra. Run `pip install hydra-submitit-launcher`."
        )
    return for_hydra, for_runs


def _parsed(argument: str) -> Override:
    try:
        return OverridesParser.create().parse_overrides([argument])[0]
    except OverrideParseException:
        key, equals, value = argument.partition("=")
        hint = "An override looks like model.k=3."
        if equals and key.isascii():
            quoted = ",".join(f"'{each.strip()}'" for each in value.strip("[]").split(","))
            quoted = f"[{quoted}]" if value.startswith("[") else quoted
            hint = f'Quote a value with accents, brackets or other signs: "{key}={quoted}"'
        raise ChalklabError(f"Hydra cannot read {argument!r}. {hint}") from None
