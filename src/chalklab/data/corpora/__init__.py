"""Reading a corpus: a folder for each class, a Gonito challenge, or an archive of either."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from chalklab.data.corpora.gonito import challenge_dialect, is_challenge, read_challenge
from chalklab.data.dataset import DEV, ID, LABEL, SPLIT, TEST, TEXT, TRAIN, Dataset, Origin
from chalklab.data.file_tree import (
    TAR_SUFFIXES,
    Name,
    Tree,
    content_of,
    open_zip,
    read_tree,
    size_of,
    text_of,
    zip_members,
)
from chalklab.data.limits import check_text_size
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError, SettingError
from chalklab.rules import NONE, check, whole

Row = tuple[str, str, str | None, str]  # id, text, label, split

_NOT_TEXT = re.compile(r"\.(pdf|docx?|odt|xlsx|png|jpe?g|zip|gz|xz)$", re.IGNORECASE)
_SPLIT_ENDINGS = {
    TRAIN: re.compile(r"train(ing)?$", re.IGNORECASE),
    DEV: re.compile(r"(dev|val|valid|validation)$", re.IGNORECASE),
    TEST: re.compile(r"test(ing)?$", re.IGNORECASE),
}


def is_corpus(path: Path | str) -> bool:
    """Tell a folder or an archive of folders from a table, which may be zipped too."""
    path = Path(path)
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        with open_zip(path) as archive:
            return sum(len(name) > 1 for name, _ in zip_members(archive)) > 1
    return path.is_dir() or path.name.lower().endswith(TAR_SUFFIXES)


def read_corpus(
    path: Path | str,
    *,
    text_column: int | None = None,
    label_key: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a corpus. Rows come by split, and then by name or line.

    Two options are for Gonito challenges: `text_column` counts from 1, and `label_key` picks
    from labels that are `key=value` pairs.
    """
    check("text_column", text_column, whole(1) | NONE)
    tree, ignored = _unwrap(read_tree(Path(path)))
    if is_challenge(tree):
        rows, notes = read_challenge(tree, text_column, label_key, encoding)
    elif text_column is not None or label_key is not None:
        option = "label_key" if text_column is None else "text_column"
        raise SettingError(option, f"is for Gonito challenges, and {path} is not one.")
    else:
        check_text_size(sum(map(size_of, tree.values())), path)
        rows, notes = _read_class_folders(tree, ignored, encoding)
    if not rows:
        raise ChalklabError(
            f"{path} holds no corpus: it needs a folder of text files for each class, "
            "or the in.tsv files of a Gonito challenge."
        )
    splits = [split for *_, split in rows]
    if TRAIN not in splits and (count := sum(r[2] is not None and r[3] == DEV for r in rows)):
        rows = [(*row[:3], TRAIN if row[3] == DEV else row[3]) for row in rows]
        notes.append(f"There is no training split, so the {count} development texts serve as one.")
    dialect = {} if text_column is None else {"text_column": text_column}
    dialect |= challenge_dialect(tree, encoding) if is_challenge(tree) else {}
    return replace(corpus_of(rows, notes=notes), dialect=dialect)


def read_texts(
    path: Path, text_column: int | None, encoding: str | None, header: str | None = None
) -> Dataset:
    """Read texts to predict for: a challenge, a bare in.tsv, or every file below a folder.

    `header` is the first field of the header that the training challenge declared.
    """
    check("text_column", text_column, whole(1) | NONE)
    tree: Tree = read_tree(path) if is_corpus(path) else {(path.name,): path}
    if is_challenge(inside := _unwrap(tree)[0]):
        rows, notes = read_challenge(
            inside, text_column, None, encoding, labelled=False, header=header
        )
    else:
        check_text_size(sum(map(size_of, tree.values())), path)
        notes = []
        rows = [("/".join(name), _text(tree, name, encoding, notes), None, TEST) for name in tree]
    if not rows:
        raise ChalklabError(f"{path} holds no texts.")
    return corpus_of(rows, notes=notes)


def corpus_of(rows: Sequence[Row], origin: Origin = "user", notes: Sequence[str] = ()) -> Dataset:
    table = pd.DataFrame(rows, columns=[ID, TEXT, LABEL, SPLIT])
    return Dataset(table, "corpus", origin, list(notes))


def _unwrap(tree: Tree) -> tuple[Tree, list[Name]]:
    """Step into folders that only wrap the corpus. Also return the files left beside them."""
    beside: list[Name] = []
    while not is_challenge(tree) and len({name[0] for name in tree if len(name) > 1}) == 1:
        inside = {name[1:]: file for name, file in tree.items() if len(name) > 1}
        if all(len(name) == 1 for name in inside) and not is_challenge(inside):
            break
        beside += [name for name in tree if len(name) == 1]
        tree = inside
    return tree, beside


def _read_class_folders(
    tree: Tree, ignored: list[Name], encoding: str | None
) -> tuple[list[Row], list[str]]:
    split_of = _split_folders(tree)
    depth = 1 if split_of else 0  # of the class folders
    names = [n for n in tree if len(n) > depth + 1 and (not split_of or n[0] in split_of)]
    ignored = ignored + sorted(tree.keys() - set(names))
    # An id leaves out the split's folder, unless two texts would then share one.
    start = depth if len({name[depth:] for name in names}) == len(names) else 0
    notes: list[str] = []
    texts = {name: _text(tree, name, encoding, notes) for name in names}
    rows: list[Row] = [
        ("/".join(n[start:]), texts[n], n[depth], split_of.get(n[0], TRAIN)) for n in names
    ]
    rows.sort(key=lambda row: list(_SPLIT_ENDINGS).index(row[3]))
    if ignored:
        count, example = counted(len(ignored), "file"), "/".join(ignored[0])
        notes.append(f"Left out {count} outside the class folders, such as {example}.")
    return rows, notes


def _text(tree: Tree, name: Name, encoding: str | None, notes: list[str]) -> str:
    if _NOT_TEXT.search(name[-1]):
        raise ChalklabError(f"{'/'.join(name)} is not plain text. Convert it, or move it away.")
    text = text_of(content_of(tree[name]), encoding, "/".join(name), notes)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _split_folders(tree: Tree) -> dict[str, str]:
    """Return the split of each top folder that is named as one and holds folders of its own."""
    split_of = {
        folder: split
        for folder in {name[0] for name in tree if len(name) > 2}
        for split, ending in _SPLIT_ENDINGS.items()
        if ending.search(folder)
    }
    return split_of if TRAIN in split_of.values() else {}
