"""Who handed in which files: from loose files, folders and learning platforms' exports."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.machinery import PathFinder
from pathlib import Path

from chalklab.book.grading.answer_key import AnswerKey
from chalklab.book.grading.archives import (
    SUBMISSION_BYTES,
    File,
    Files,
    is_zip,
    list_folder,
    list_zip,
)
from chalklab.book.grading.programs import Program, holds_answer, is_code, readable_program
from chalklab.data.file_tree import Name
from chalklab.errors import ChalklabError

MAX_SUBMISSIONS = 20_000

_MOODLE = re.compile(r"(?P<student>.+_\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
_BLACKBOARD = re.compile(
    r"(?P<student>.+)_[^\W\d_]+_(?P<attempt>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_CANVAS = re.compile(r"(?P<student>\D.*?_\d+)_(?:\d+|text|link)[_.](?P<file>.+)")
# Handed in instead of code, so that their students get a row which says so.
_DOCUMENT = re.compile(r"\.(pdf|docx?|odt|rtf|pages|html?|rar|7z|t?gz|tar|r|m|java)$", re.I)
_SCRIPT = re.compile(r"(main|run|demo|setup|conftest|__\w+__|tests?|test_\w+)\.py")  # no student


@dataclass
class Submission:
    name: str
    files: Files
    main: Name | None = None  # the file to mark, where the others are only there for it to use
    answers_beside: set[Name] = field(default_factory=set)  # that `main` names, and does not get


def find_submissions(
    paths: Sequence[Path], key: AnswerKey, skipped: Path | None = None
) -> tuple[list[Submission], list[str]]:
    """Return the submissions, each with a name of its own, and the files that belong to none."""
    paths = list({path.resolve(): path for path in paths}.values())
    for path in paths:
        if not path.is_dir() and not path.is_file():
            raise ChalklabError(f"{path} does not exist.")
    finder = _Finder(key, unused=[])
    several = sum(path.is_dir() or is_zip(path.name) for path in paths) > 1
    found = [(path, each) for path in paths for each in finder.at(path, several, skipped)]
    if not found:
        raise ChalklabError(f"{paths[0]} holds no Python file or notebook.")
    if len(found) > MAX_SUBMISSIONS:
        raise ChalklabError(f"There are more than the limit of {MAX_SUBMISSIONS:,} submissions.")
    counts, numbers = Counter(each.name for _, each in found), Counter[str]()
    for path, each in found:
        if counts[each.name] > 1:
            is_whole = each.name == path.name
            each.name = path.as_posix() if is_whole else f"{path.as_posix()}/{each.name}"
        numbers[each.name] += 1
        if numbers[each.name] > 1:
            each.name += f" ({numbers[each.name]})"
    return [each for _, each in found], finder.unused


class Classmates:
    """Finds the classmate's file that a program tries to use."""

    def __init__(self, submissions: list[Submission], key: AnswerKey) -> None:
        self._key = key
        self._folders = {each.name for each in submissions}
        self._files = defaultdict[str, list[tuple[Submission, Name]]](list)
        for each in submissions:
            for name in [each.main] if each.main else filter(is_code, each.files):
                self._files[name[-1]].append((each, name))

    def file_used_by(self, program: Program, author: Submission, own: set[Name]) -> str | None:
        own = {name[start:] for name in own for start in range(len(name))}
        for path in sorted(program.mentioned_files() - own):
            if len(path) == 1 and is_installed(path[0].removesuffix(".py")):
                continue
            if path in author.answers_beside or (
                len(path) > 1 and path[-1] != "__init__.py" and self._is_in_folder(path, author)
            ):
                return "/".join(path)
            owners = (each for each in self._files.get(path[-1], []) if each[0] is not author)
            if any(holds_answer(name, each.files[name], self._key) for each, name in owners):
                return "/".join(path)
        return None

    def _is_in_folder(self, path: Name, author: Submission) -> bool:
        folder = path[1] if path[0] == ".." else path[0]
        return folder in self._folders and folder != author.name and not is_installed(folder)


@cache
def is_installed(module: str) -> bool:
    places = [each for each in sys.path if each and Path(each).resolve() != Path.cwd()]
    found = PathFinder.find_spec(module, places)
    return module in sys.stdlib_module_names or bool(found and found.origin)


@dataclass
class _Finder:
    key: AnswerKey
    unused: list[str]

    def at(self, path: Path, is_one_of_several: bool, skipped: Path | None) -> Iterator[Submission]:
        if path.is_dir():
            files = list_folder(path, skipped)
        elif is_zip(path.name):
            files = list_zip(path, path)
        else:
            yield self._loose(path.name, File.at(path), partial(_file_below, path.parent))
            return
        platform, rest = _by_platform(_unwrapped(files))
        if is_one_of_several and not platform and self._answers_among(rest) <= 1:
            yield Submission(path.name or path.resolve().name, files)
            return
        yield from platform
        found = list(self._in_class_folder(rest))
        if len(found) == 1 and not platform:
            (only,) = found
            if self._answers_among(only.files) > 1:  # the class's folder, beside a README
                found = list(self._in_class_folder(only.files))
            else:  # one student's folder
                only.name = "/".join([path.resolve().name, *_wrappers(files), only.name])
        yield from found

    def _in_class_folder(self, files: Files) -> Iterator[Submission]:
        """A file or subfolder is a submission, unless it is a helper or data for the others."""
        loose = [
            self._loose(name[0], file, files.get)
            for name, file in files.items()
            if len(name) == 1 and (is_code(name) or holds_answer(name, file, self.key))
        ]
        used = {
            name[0]
            for each in loose
            if len(each.files) > 1 and holds_answer((each.name,), files[each.name,], self.key)
            for name in each.files
            if name != each.main
        }
        by_name = {each.name: each for each in loose}
        scripts = {name for name in by_name if _SCRIPT.fullmatch(name)}
        if len(by_name) > len(scripts):
            used |= {n for n in scripts if not holds_answer((n,), files[n,], self.key)}
        folders = {name[0] for name in files if len(name) > 1} - used
        with_code = {name[0] for name in files if is_code(name) or is_zip(name[-1])}
        is_whole_class = len(with_code - used) > 1
        for entry, inside in _entries(files).items():
            if entry in used:
                self.unused.append(entry)
            elif entry in by_name:
                yield by_name[entry]
            elif (
                entry in with_code
                or (entry in folders and folders & with_code)
                or (is_whole_class and any(_DOCUMENT.search(name[-1]) for name in inside))
            ):
                yield Submission(entry, inside)
            else:
                self.unused.append(entry)

    def _loose(self, name: str, file: File, beside: Callable[[Name], File | None]) -> Submission:
        """Add the files beside it that it imports or opens, unless they hold an answer."""
        submission, unread = Submission(name, {(name,): file}, (name,)), list[Name]([(name,)])
        files = submission.files
        while unread:
            current = unread.pop()
            program = readable_program(current, files[current])
            if not program:
                continue
            for other in sorted(program.mentioned_files() - files.keys()):
                found, module = beside(other), other[0].removesuffix(".py")
                if not found or (is_code(other) and is_installed(module)):
                    continue
                if holds_answer(other, found, self.key):
                    submission.answers_beside.add(other)
                elif found.size < SUBMISSION_BYTES / 2:  # larger data are not for the answer
                    files[other] = found
                    if is_code(other):
                        unread.append(other)
        return submission

    def _answers_among(self, files: Files) -> int:
        """Count the files and folders at the top that may hold an answer."""
        return sum(
            any(
                is_zip(name[-1]) or holds_answer(name, file, self.key)
                for name, file in inside.items()
            )
            for inside in _entries(files).values()
        )


def _by_platform(files: Files) -> tuple[list[Submission], Files]:
    """Gather each student's files under the names that they were uploaded with."""
    attempts = defaultdict[str, dict[str, Files]](lambda: defaultdict(dict))
    rest: Files = {}
    patterns = [_MOODLE, _BLACKBOARD, *([_CANVAS] if _is_canvas(files) else [])]
    for name, file in files.items():
        parts = (
            (at, found)
            for at, part in enumerate(name)
            for pattern in (patterns if not at else [_MOODLE])  # which may sort them by group
            if (found := pattern.fullmatch(part))
        )
        at, found = next(parts, (0, None))
        if not found:
            rest[name] = file
            continue
        inner = (*filter(None, [found["file"]]), *name[at + 1 :]) or ("",)
        student = _without_lateness(found["student"])
        attempts[student][found.groupdict().get("attempt", "")][inner] = file
    submissions = [Submission(name, each[max(each)]) for name, each in attempts.items()]
    groups = {name[0] for name in files if name not in rest}
    return submissions, {name: rest[name] for name in rest if name[-1] or name[0] not in groups}


def _is_canvas(files: Files) -> bool:
    """Names such as lab_01_2024_ola.py look alike, but begin with no student's name and number."""
    found = list(filter(None, (_CANVAS.fullmatch(name[0]) for name in files if len(name) == 1)))
    students = {_without_lateness(each["student"]) for each in found}
    names, numbers = ({each.rsplit("_", 1)[part] for each in students} for part in (0, 1))
    return len(found) == 1 or (
        len(names) > max(1, len(students) / 2) and len(numbers) == len(students)
    )


def _without_lateness(student: str) -> str:
    return re.sub(r"(?i)_late(?=_\d+$)", "", student)


def _wrappers(files: Files) -> list[str]:
    """Return the folders that only wrap everything else."""
    if len(entries := _entries(files)) != 1:
        return []
    ((top, inside),) = entries.items()
    if not any(name[-1] for name in files if name[1:]) or _MOODLE.fullmatch(top):
        return []
    return [top, *_wrappers({name: file for name, file in inside.items() if any(name)})]


def _unwrapped(files: Files) -> Files:
    depth = len(_wrappers(files))
    files = {name[depth:]: file for name, file in files.items() if any(name[depth:])}
    if len(files) == 1 and is_zip((name := next(iter(files)))[-1]):
        return _unwrapped_archive(files[name], name[-1])
    return files


def _unwrapped_archive(archive: File, name: str) -> Files:
    """A folder may hold just the platform's export."""
    if archive.size <= SUBMISSION_BYTES:
        with suppress(ChalklabError):
            if len(_by_platform(inside := list_zip(archive, name))[0]) > 1:
                return inside
    return {(name,): archive}


def _entries(files: Files) -> dict[str, Files]:
    """Return each file or folder at the top, with its files."""
    entries = defaultdict[str, Files](dict)
    for name, file in files.items():
        entries[name[0]][name[1:] or name] = file
    return entries


def _file_below(folder: Path, name: Name) -> File | None:
    with suppress(OSError, ValueError):  # the name may be any text in quotes
        path = folder.joinpath(*name)
        if ".." not in name and not Path(*name).anchor and path.is_file():
            return File.at(path)
    return None
