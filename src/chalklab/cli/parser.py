"""Every command's arguments. This loads no library, so that `--help` answers at once."""

import argparse
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from chalklab.data.options import KINDS
from chalklab.evaluation.settings import ComparisonSettings

STAGES = ["fingerprint", "compose", "configure", "plot", "check", "book", "publish"]
STAGE_FOR_EACH = {
    "prepare": "dataset",
    "train": "experiment",
    "evaluate": "chapter",
    "compare": "dataset",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See `{self.prog} --help`.\n")


def command_line() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="chalklab",
        description="Classical machine learning that you can rerun, check and point at your data.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary.capitalize() + ".")

    _add_check_options(command("check", "rerun notebooks, and compare them with what they printed"))

    compare = command("compare", "put a table or corpus through every suitable model")
    compare.add_argument("path", type=Path, help="a table, a folder per class, or a challenge")
    compare.add_argument("--out", type=Path, required=True, help="the folder for the results")
    compare.add_argument("--test", type=Path, help="a separate file to score on")
    _add_comparison_options(compare)
    _add_reading_options(compare)

    predict = command("predict", "apply a saved model to new rows")
    _add_model_options(predict)
    predict.add_argument("path", type=Path, help="a table or corpus")
    predict.add_argument("--out", type=Path, help="a CSV file to write (default: standard output)")
    predict.add_argument(
        "--force", action="store_true", help="let --out replace a file that holds no predictions"
    )
    predict.add_argument(
        "--interval",
        type=float,
        metavar="LEVEL",
        help="add `low` and `high`, which hold this share of true values, such as 0.9",
    )
    _add_reading_options(predict)

    explain = command("explain", "show why a row, or some words, get their answer")
    _add_model_options(explain)
    explain.add_argument(
        "words", nargs="+", metavar="WORD|PATH", help="words, or with --row a table"
    )
    explain.add_argument("--row", type=int, metavar="N", help="the Nth row of data, from 1")
    _add_reading_options(explain)

    init = command("init", "start a project, for the lectures, your own course or your own file")
    init.add_argument("folder", type=Path, help="a new or empty folder")
    content = init.add_mutually_exclusive_group()
    content.add_argument("--data", type=Path, help="your table or corpus (default: the lectures)")
    content.add_argument("--empty", action="store_true", help="a course with no lecture yet")
    content.add_argument(
        "--from", dest="notebooks", type=Path, metavar="FOLDER", help="your course's notebooks"
    )
    init.add_argument("--title", help="the book's title")
    _add_comparison_options(init)
    _add_reading_options(init)

    new = command("new", "add a lecture to the project: a small working example, or your notebook")
    new.add_argument("name", help="its folder in lectures/")
    new.add_argument(
        "--from", dest="notebook", type=Path, metavar="FILE", help="a notebook (.ipynb) to copy"
    )

    command("run", "run one experiment or, with -m, a sweep; takes Hydra's overrides")
    fetch = command("fetch", "download the lectures' original data into data/raw/")
    fetch.add_argument("names", nargs="*", metavar="NAME", help="only these datasets")
    grade = command("grade", "mark one answer to an exercise, or a whole class's")
    grade.add_argument("exercise", nargs="?", help="leave it out to list them")
    grade.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="Python files, notebooks, folders or zip archives; or one module.Class",
    )
    grade.add_argument("--out", type=Path, help="the folder for grades.csv and the feedback")
    grade.add_argument("--starter", action="store_true", help="print the file to start from")
    grade.add_argument("--seed", type=int, default=0, help="for the generated data (default: 0)")
    grade.add_argument(
        "--timeout", type=float, default=20, help="seconds for each call (default: 20)"
    )
    grade.add_argument("--memory", type=float, default=2, help="GB for each student (default: 2)")
    command("upgrade", "bring a project's files up to this release, keeping your edits")
    command("verify", "run the pipeline twice from nothing, and name any file that differs")

    stage = command("stage", "one stage of the pipeline, as dvc.yaml calls it")
    stages = stage.add_subparsers(required=True, dest="stage")
    for name in STAGES:
        stages.add_parser(name)
    for name, item in STAGE_FOR_EACH.items():
        stages.add_parser(name).add_argument(item)
    return parser


def _add_check_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "This runs the notebooks' code, in a copy of their folder."
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a notebook or folder")
    parser.add_argument("--out", type=Path, help="a folder for report.html and check.json")
    add = partial(parser.add_argument, default=argparse.SUPPRESS)
    add("--kernel", help="a Jupyter kernel's name, or a Python environment's folder or program")
    add("--timeout", type=float, metavar="SECONDS", help="for each cell (default: 300)")
    add("--budget", type=float, metavar="SECONDS", help="for a notebook's reruns (default: 300)")
    add("--jobs", type=int, metavar="N", help="kernels at a time (default: one for each core)")
    add("--seed", type=int, metavar="N", help="for what the notebooks leave unseeded (default: 0)")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a .chalk file, a comparison's folder or a run's name")
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="MODULE.CLASS",
        help="a class or function, neither Chalklab's nor scikit-learn's, that the model may use",
    )


def _add_comparison_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the comparison")
    defaults = ComparisonSettings()
    for setting in fields(defaults):
        default = getattr(defaults, setting.name)
        shape: dict[str, Any] = {"type": int if isinstance(default, int) else str}
        if isinstance(default, list):
            shape = {"nargs": "+", "action": "extend"}
        shape["metavar"] = setting.metadata["metavar"]
        shown = "" if default in (None, []) else " (default: %(default)s)"
        flag = f"--{setting.name.replace('_', '-')}"
        group.add_argument(flag, default=default, help=setting.metadata["help"] + shown, **shape)


class _DeclareKinds(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        for value in values:
            name, _, kind = value.rpartition("=")
            if not name:
                parser.error(f"--as takes COLUMN=KIND, such as zip=category, not {value!r}")
            namespace.kinds = (namespace.kinds or {}) | {name: kind.strip().lower()}


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading the file (each is worked out if left out)"
    ).add_argument
    add("--encoding", help="such as utf-8 or cp1250")
    add("--separator", help="one character, tab or space")
    add("--decimal", help="the decimal mark: . or ,")
    add("--header", type=int, metavar="LINE", help="the line with the column names, or 0 for none")
    add("--sheet", help="a worksheet's name or number")
    add("--day-first", action=argparse.BooleanOptionalAction, help="01/02/2024 is 1 February")
    add(
        "--as",
        dest="kinds",
        nargs="+",
        action=_DeclareKinds,
        metavar="COLUMN=KIND",
        help=f"read a column as one of: {', '.join(KINDS)}",
    )
    add("--missing", nargs="+", action="extend", metavar="VALUE", help="codes such as -999")
    add("--text-column", type=int, metavar="N", help="a challenge's column of text, from 1")
    add("--label-key", metavar="KEY", help="the key to predict, where labels are key=value pairs")
