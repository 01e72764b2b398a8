"""Gonito challenges: a folder for each split, and in it a line for each text."""

import gzip
import io
import lzma
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from chalklab.data.dataset import DEV, TEST, TRAIN
from chalklab.data.file_tree import DAMAGE, Name, Tree, content_of, text_of
from chalklab.data.limits import TEXT_BYTES, check_text_size
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError, suggestion

NONE = "NONE"
FOLDER_OF = {TRAIN: "train", DEV: "dev-0", TEST: "test-A"}

_OPENERS: dict[str, Callable[[Any], Any]] = {
    "": lambda raw: raw,
    ".xz": lzma.open,
    ".gz": gzip.open,
}
_HEADINGS = {"", "text", "input", "document", "sentence", "content"}
_ESCAPE = re.compile(r"\\([ntf\\])")
_ESCAPED = {"n": "\n", "t": "\t", "f": "\f", "\\": "\\"}


class Example(NamedTuple):
    split: str
    folder: str
    number: int
    fields: str
    expected: str | None

    def __str__(self) -> str:
        return f"Line {self.number} of {self.folder}"


class Config(NamedTuple):
    """What a challenge declares. Like geval, we tell a header by its first field."""

    metrics: list[str]
    in_header: str | None
    out_header: str | None


def is_challenge(tree: Tree) -> bool:
    return bool(_split_folders(tree))


def challenge_dialect(tree: Tree, encoding: str | None) -> dict[str, Any]:
    """Return what answering, and reading a bare in.tsv later, need to know of a challenge."""
    config = _read_config(tree, encoding)
    known = {"metrics": config.metrics, "in_header": config.in_header}
    return {name: value for name, value in known.items() if value}


def read_challenge(
    tree: Tree,
    text_column: int | None,
    label_key: str | None,
    encoding: str | None,
    labelled: bool = True,
    header: str | None = None,
) -> tuple[list[tuple[str, str, str | None, str]], list[str]]:
    """Return the rows (id, text, label, split) and notes. An id is a folder and a line number."""
    folders, config = _split_folders(tree), _read_config(tree, encoding)
    config = config._replace(in_header=config.in_header or header)
    headed: list[Name] = []  # the files that start with a header
    notes: list[str] = []
    lines = [
        line if labelled else line._replace(expected=None)
        for split, folder in folders.items()
        for line in _read_split(tree, split, folder, config, encoding, headed, notes)
    ]
    _check_label_key(lines, label_key)
    if headed:
        notes.append(f"Left out the header line of {', '.join(map('/'.join, headed))}.")
    if text_column is None and (wide := sum("\t" in line.fields.strip() for line in lines)):
        count = counted(wide, "line")
        notes.append(f"Read several columns as one text in {count} (--text-column).")
    splits = {name[0] for name in tree if len(name) == 2 and name[1].startswith("in.tsv")}
    notes += [f"The split {name} was not read." for name in sorted(splits - {*FOLDER_OF.values()})]
    rows = [
        (
            f"{line.folder}/{line.number}",
            _text(line, text_column),
            _label(line, label_key),
            line.split,
        )
        for line in lines
    ]
    return rows, notes


def _split_folders(tree: Tree) -> dict[str, Name]:
    """Return the folder of each split. A split's own folder passes for a whole challenge."""

    def has_inputs(folder: Name) -> bool:
        return any(_find(tree, folder, file) for file in ("in.tsv", "train.tsv"))

    found: dict[str, Name] = {s: (name,) for s, name in FOLDER_OF.items() if has_inputs((name,))}
    if not found and _find(tree, (), "in.tsv"):
        return {TRAIN if _find(tree, (), "expected.tsv") else TEST: ()}
    return found


def _find(tree: Tree, folder: Name, file: str) -> Name | None:
    names = ((*folder, file + suffix) for suffix in _OPENERS)
    return next((name for name in names if name in tree), None)


def _read_config(tree: Tree, encoding: str | None) -> Config:
    """Read config.txt, which holds geval's command-line options, and the header files."""

    def lines_of(file: str) -> list[str]:
        name = tuple(file.removeprefix("./").split("/"))
        return _read_lines(tree, name, encoding, []) if name in tree else []

    options = " ".join(lines_of("config.txt"))

    def values(flags: str) -> list[str]:
        return re.findall(rf"(?<!\S)(?:{flags})[\s=]+[\"']?([^\s\"']+)", options)

    def header(side: str) -> str | None:
        lines = lines_of((values(f"--{side}-header") or [f"{side}-header.tsv"])[0])
        return _first_field(lines[0]) or None if lines else None

    return Config(values("--metric|-m|--alt-metric|-a"), header("in"), header("out"))


def _first_field(line: str) -> str:
    return line.partition("\t")[0].strip()


def _read_split(
    tree: Tree,
    split: str,
    folder: Name,
    config: Config,
    encoding: str | None,
    headed: list[Name],
    notes: list[str],
) -> Iterator[Example]:
    def body(name: Name, header: str | None) -> tuple[list[str], int]:
        """Return the lines below any header, and the number of the first."""
        lines = _read_lines(tree, name, encoding, notes)
        if not lines or _first_field(lines[0]) != header:
            return lines, 1
        headed.append(name)
        return lines[1:], 2

    where = folder[0] if folder else "in.tsv"
    inputs, expected, both = (_find(tree, folder, f"{f}.tsv") for f in ("in", "expected", "train"))
    if both and not (inputs and expected):
        for number, label, fields in _labels_first(*body(both, config.out_header), both):
            yield Example(split, where, number, fields, label)
        return
    assert inputs
    texts, first = body(inputs, config.in_header)
    labels: Sequence[str | None] = [None] * len(texts)
    if expected:
        labels, _ = body(expected, config.out_header)
        if first == 1 and texts and texts[0].strip() and labels and labels[0] not in labels[1:]:
            _refuse_heading(texts[0], inputs)
        # Blank lines at the end count only as far as the other file has lines to match them.
        rows = max(_filled_length(texts), _filled_length(labels))
        if min(len(texts), len(labels)) < rows:
            raise ChalklabError(
                f"{'/'.join(inputs)} has {len(texts)} lines but {'/'.join(expected)} has "
                f"{len(labels)}. Each text needs exactly one line of labels."
            )
        texts, labels = texts[:rows], labels[:rows]
    elif split == TRAIN:
        raise ChalklabError(f"{'/'.join(inputs)} has no expected.tsv beside it to give the labels.")
    for number, (fields, answer) in enumerate(zip(texts, labels, strict=True), first):
        yield Example(split, where, number, fields, answer)


def _labels_first(lines: list[str], first: int, name: Name) -> Iterator[tuple[int, str, str]]:
    """Yield the number, label and other fields of each line of a train.tsv that is not blank."""
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        label, tab, fields = line.partition("\t")
        if not tab:
            raise ChalklabError(f"Line {number} of {'/'.join(name)} has no tab after its label.")
        if number == 1 and not any(other.startswith(label + tab) for other in lines[1:]):
            _refuse_heading(fields, name)
        yield number, label, fields


def _refuse_heading(fields: str, name: Name) -> None:
    """For a first line whose label no other line has."""
    if fields.strip().rpartition("\t")[2].casefold() in _HEADINGS:
        raise ChalklabError(
            f"Line 1 of {'/'.join(name)} looks like a heading. Remove it, or declare it in "
            "in-header.tsv and out-header.tsv."
        )


def _filled_length(lines: Sequence[str]) -> int:
    return next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)


def _read_lines(tree: Tree, name: Name, encoding: str | None, notes: list[str]) -> list[str]:
    """Return a file's lines. Form feeds, U+2028 and quotes are ordinary characters."""
    place = "/".join(name)
    opener = _OPENERS.get(Path(name[-1]).suffix, _OPENERS[""])
    try:
        content = opener(io.BytesIO(content_of(tree[name]))).read(TEXT_BYTES + 1)
    except DAMAGE as error:
        raise ChalklabError(f"{place} is damaged: {error}.") from error
    check_text_size(len(content), place)
    text = text_of(content, encoding, place, notes)
    ending = "\n" if "\n" in text else "\r"
    return [line.rstrip("\r") for line in text.removesuffix(ending).split(ending)] if text else []


def _text(line: Example, column: int | None) -> str:
    text = line.fields.rstrip("\t")
    if column is not None:
        fields = line.fields.split("\t")
        if column > len(fields):
            raise SettingError("text_column", f"is {column}. {line} has only {len(fields)}.")
        text = fields[column - 1]
    return _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text)


def _check_label_key(lines: list[Example], key: str | None) -> None:
    answers = [line.expected.split() for line in lines if line.expected is not None]
    pairs = [pair for answer in answers for pair in answer]
    keys = sorted({pair.partition("=")[0] for pair in pairs if "=" in pair[1:]})
    if key is None:
        if keys and all("=" in pair for pair in pairs) and any(len(a) != 1 for a in answers):
            raise SettingError(
                "label_key",
                f"is needed, as the labels are key=value pairs. Choose from: {', '.join(keys)}.",
            )
    elif answers and key not in keys:
        advice = suggestion(key, keys) if keys else "The labels are not key=value pairs."
        raise SettingError("label_key", f"{key!r} is in no label. {advice}")


def _label(line: Example, key: str | None) -> str | None:
    if line.expected is None:
        return None
    expected = unicodedata.normalize("NFC", line.expected.strip())
    if key is None:
        if not expected:
            raise ChalklabError(f"{line} has no label.")
        return expected
    pairs = (pair.partition("=") for pair in expected.split())
    values = {value for name, _, value in pairs if name == key and value}
    if len(values) > 1:
        raise ChalklabError(f"{line} has {len(values)} values of {key}, and a text has one class.")
    return values.pop() if values else NONE
