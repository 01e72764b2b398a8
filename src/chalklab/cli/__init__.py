"""The `chalklab` command. Each command's module is imported only when it is called."""

import atexit
import gc
import glob
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from chalklab.errors import ChalklabError, SettingError

INTERRUPTED = 130
_WITH_SETTINGS_AS_OPTIONS = ("check", "compare", "predict", "explain", "init")
JUDGING_COMMANDS = ("check", "grade")  # their status 1 is a verdict, so an error has status 2

OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
# Set before any library loads. BLAS rounds differently on each number of threads, so it gets one,
# and `map_blocks` uses the cores.
ENVIRONMENT = OFFLINE | {
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    is_check = arguments[:1] == ["check"]  # a notebook keeps the threads that it has in Jupyter
    os.environ.update(OFFLINE if is_check else ENVIRONMENT)
    gc.set_threshold(50_000)  # loading the libraries makes many objects and little garbage
    atexit.register(gc.freeze)  # or leaving takes a quarter of a second, to sweep up the libraries
    # Windows' console takes any letter, but a file or a pipe would get the local code page.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"chalklab: warning: {message}\n"
    return _reporting_errors(_dispatch, arguments)


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else None
    if name == "run":  # the rest is Hydra's to parse
        return int(import_module("chalklab.cli.run").main(arguments[1:]) or 0)
    if name == "stage":
        warm = import_module("chalklab.pipeline.warm")
        return int(warm.run_stage(partial(_reporting_errors, _run), arguments))
    return _run(arguments)


def _run(arguments: list[str]) -> int:
    from chalklab.cli.parser import command_line

    parser = command_line()
    parsed, rest = parser.parse_known_args(arguments)
    if parsed.command in JUDGING_COMMANDS and not any(each.startswith("-") for each in rest):
        parsed.paths += rest  # argparse takes its paths only up to the first option
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if parsed.command in JUDGING_COMMANDS and sys.platform == "win32":
        parsed.paths = [each for path in parsed.paths for each in _expanded(str(path))]
    options = vars(parsed)
    command = import_module(f"chalklab.cli.{options.pop('command')}")
    return int(command.main(**options) or 0)


def _expanded(path: str) -> list[str]:
    """Windows' shells leave * and ? to the program, and allow neither in a name."""
    return sorted(glob.glob(path.replace("[", "[[]"))) or [path]  # noqa: PTH207


def _reporting_errors(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    try:
        return command(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ChalklabError, OSError) as error:
        print(f"chalklab: error: {_message(error, arguments[0])}", file=sys.stderr)
        return 2 if arguments[0] in JUDGING_COMMANDS else 1
    except KeyboardInterrupt:
        print("chalklab: interrupted. Run the same command again to go on.", file=sys.stderr)
        return INTERRUPTED


def _message(error: Exception, command: str) -> str:
    if isinstance(error, SettingError) and command in _WITH_SETTINGS_AS_OPTIONS:
        return f"--{error.key.replace('_', '-')} {error.problem}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
