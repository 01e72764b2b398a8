"""`chalklab grade`"""

import re
import sys
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from chalklab.authored import read_text
from chalklab.book.grading.answer_key import STARTER
from chalklab.book.grading.isolation import Limits
from chalklab.book.grading.mark import Mark
from chalklab.book.grading.marking import mark_class, mark_import
from chalklab.book.grading.submissions import find_submissions
from chalklab.data.wording import counted, listed
from chalklab.errors import ChalklabError
from chalklab.pipeline.exercises import Catalogue
from chalklab.pipeline.output_folder import check_folder, replacing_folder
from chalklab.rules import Rule, check, whole

_IMPORT_PATH = re.compile(r"[^\W\d]\w*([.:][^\W\d]\w*)+")


def main(
    exercise: str | None,
    paths: list[str],
    out: Path | None = None,
    starter: bool = False,
    seed: int = 0,
    timeout: float = 20,
    memory: float = 2,
) -> int:
    catalogue = Catalogue.around(Path.cwd())
    if exercise is None:
        _list_exercises(catalogue)
        return 0
    folder = catalogue.folder(exercise)
    if starter:
        print(read_text(folder / STARTER), end="")
        return 0
    if not paths:
        raise ChalklabError("Name what to grade: files, folders, a zip archive, or module.Class.")
    check("--seed", seed, whole(0))
    check("--timeout", timeout, Rule(lambda s: 0 < s <= 86400, "above 0, and a day at most"))
    check("--memory", memory, Rule(lambda gb: 0.1 <= gb <= 10_000, "from 0.1 to 10,000"))
    if out:
        check_folder(out)

    limits = Limits(timeout, int(memory * 1e9))
    marks = _marks(catalogue, exercise, paths, out, limits, seed)
    if out:
        from chalklab.book.grading.results import FEEDBACK, GRADES, write_results  # slow to import

        with replacing_folder(out) as scratch:
            write_results(marks, scratch)
    if several := [repr(name) for name, mark in marks.items() if mark.files > 1]:
        print(f"The best of several files counted in {listed(several)}.", file=sys.stderr)
    _print_marks(marks, lists_all=not out)
    if out:
        print(f"The marks are in {out / GRADES}, and the feedback is in {out / FEEDBACK}.")
    return int(len(marks) == 1 and next(iter(marks.values())).status != "passed")


def _marks(
    catalogue: Catalogue,
    exercise: str,
    paths: list[str],
    out: Path | None,
    limits: Limits,
    seed: int,
) -> dict[str, Mark]:
    key, project = catalogue.answer_key(exercise, seed), catalogue.project
    # Students have the modules beside a lecture's notebook, and its exercises' solved cases.
    lecture = catalogue.folder(exercise).parents[1]
    is_handed_out = (lecture / "lecture.ipynb").exists()
    if is_handed_out:
        key.unseen = catalogue.answer_key(exercise, seed + 1)
    if len(paths) == 1 and _is_import_path(paths[0]):
        imports = project.code_folders if project else []
        return {paths[0]: mark_import(key, paths[0].replace(":", "."), limits, seed, imports)}
    submissions, unused = find_submissions(list(map(Path, paths)), key, skipped=out)
    if unused:
        print(f"Not taken for submissions: {listed(map(repr, unused))}.", file=sys.stderr)
    marks = mark_class(key, submissions, limits, seed, [lecture] if is_handed_out else [])
    progress = tqdm(marks, total=len(submissions), leave=False, disable=None, delay=2)
    return {each.name: mark for each, mark in zip(submissions, progress, strict=True)}


def _is_import_path(text: str) -> bool:
    is_file_name = Path(text).suffix.lower() in (".py", ".ipynb", ".zip") or Path(text).exists()
    return not is_file_name and bool(_IMPORT_PATH.fullmatch(text))


def _list_exercises(catalogue: Catalogue) -> None:
    width = max(map(len, catalogue.folders))
    for name, folder in catalogue.folders.items():
        text = read_text(folder / STARTER) if (folder / STARTER).exists() else ""
        title = re.match(r'"""(.*?)(?:"""|\n)', text)
        print(f"{name:{width}}  {title[1] if title else ''}".rstrip())


def _print_marks(marks: dict[str, Mark], lists_all: bool) -> None:
    if len(marks) == 1:
        (mark,) = marks.values()
        print(mark.output, end="", file=sys.stderr)
        print(mark)
        return
    for name, mark in marks.items():
        if lists_all or mark.flag:
            print(f"{mark.status:7}  {mark.points:3}  {name}  {mark.flag or mark.reason}".rstrip())
    counts = Counter(mark.status for mark in marks.values())
    totals = listed(f"{counts[status]:,} {status}" for status in ("passed", "failed", "flagged"))
    print(f"Marked {counted(len(marks), 'submission')}: {totals}.")
