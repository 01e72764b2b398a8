"""Columns of words: booleans, categories and free text."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING_TEXT
from chalklab.data.tables.columns.raw import PADDING, RawColumn, value_counts, without
from chalklab.spelling import canonical

TYPO_SHARE = 0.2  # of its usual spelling's count, up to which "m" among "M" is a typo

_PAIRS = [
    dict(zip(pair.split("/"), (True, False), strict=True))
    for pair in (
        *("true/false", "t/f", "yes/no", "y/n", "tak/nie", "prawda/fałsz", "ano/ne", "ja/nein"),
        *("pravda/nepravda", "wahr/falsch", "oui/non", "vrai/faux", "sí/no"),
    )
]
TRUTH = {word: truth for pair in _PAIRS for word, truth in pair.items()}
_SHORT_WORDS = {word for word in TRUTH if len(word) > 1} | {"ok", "on", "off", "up"}
_SPACES = re.compile("[ \u00a0\u202f]+")
_LETTERS = re.compile(r"[^\W\d_]+")


def read_booleans(column: RawColumn) -> Any:
    if not column.kind and not _are_booleans(column):
        return None
    known = TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False}
    truths = {text: known[canonical(text)] for text in column.counts if canonical(text) in known}
    column.accept(column.unparsed(truths), "boolean")
    usual = {truths[text]: text for text in sorted(truths, key=column.counts.__getitem__)}
    if not column.kind and (merged := [text for text in truths if text not in usual.values()]):
        column.note(column.isin(merged), "merged with a commoner spelling")
    return pd.BooleanDtype().__from_arrow__(column.map_values(truths, pa.bool_()))


def _are_booleans(column: RawColumn) -> bool:
    """Both words of one pair must be there: F alone is a sex, and NO a country."""
    if not all(canonical(text) in TRUTH for text in column.sample):
        return False
    words = {canonical(text) for text in column.counts}
    letters = [canonical(text) for text in column.counts if len(canonical(text)) == 1]
    # T, F and N are three answers, and T and t may be two.
    return any(
        pair.keys() <= words <= TRUTH.keys() and Counter(letters) <= Counter(w[0] for w in pair)
        for pair in _PAIRS
    )


def read_labels(column: RawColumn) -> Any:
    counts = value_counts(column.cells)
    missing = counts.keys() & set(MISSING_TEXT)
    if missing and column.is_categorical and not column.reading.is_for_new_rows:
        column.remember("labels", sorted(missing))
        missing = set()
    missing -= set(column.recalled("labels", []))
    if column.is_target and (labels := _markers_used_as_labels(missing, counts)):
        column.note(column.isin(sorted(labels)), "kept as a label, not read as missing")
        missing -= labels
    column.note_missing(cells := without(column.cells, missing))
    clean = {text: _single_spaced(text) for text in counts if text not in missing}
    if not column.kind and not column.is_categorical:
        clean = _merge_typos(column, clean, counts)
    if any(text != label for text, label in clean.items()):
        cells = column.map_values(clean, pa.string())
    return pd.array(cells, dtype="str")


def _single_spaced(text: str) -> str:
    if text.isascii() and "  " not in text:
        return text
    return _SPACES.sub(" ", unicodedata.normalize("NFC", text))


def _merge_typos(
    column: RawColumn, clean: dict[str, str], counts: dict[str, int]
) -> dict[str, str]:
    """Give each typo its commonest spelling, and say which cells became one with others."""
    keys = list(map(canonical, clean.values()))
    sizes, groups = Counter(keys), defaultdict[str, Counter[str]](Counter)
    for key, (text, label) in zip(keys, clean.items(), strict=True):
        if sizes[key] > 1:
            groups[key][label] += counts[text]
    alike = [group for group in groups.values() if len(group) > 1]
    codes = [group for group in alike if not _is_one_word(group)]
    # Where case tells some codes apart, as in the genotypes AA, Aa and aa, it tells all apart.
    if codes and (len(sizes) == 1 or not all(map(_has_only_typos, codes))):
        alike = [group for group in alike if _is_one_word(group)]
        kept = {label for group in codes for label in group if label != _commonest(group)}
        where = column.isin([text for text, label in clean.items() if label in kept])
        column.note(where, "kept apart from a value that differs only in case or punctuation")
    usual = {label: _commonest(group) for group in alike for label in group}
    clean = clean | {text: usual[label] for text, label in clean.items() if label in usual}
    _note_merges(column, clean, counts)
    return clean


def _is_one_word(spellings: Counter[str]) -> bool:
    """Tell "Male" and "MALE", which mean the same, from codes such as "mW" and "MW"."""
    key = canonical(next(iter(spellings)))
    is_word = key in _SHORT_WORDS or any(len(set(run)) > 2 for run in _LETTERS.findall(key))
    oddly_cased = [
        text
        for text in spellings
        if not all(run[1:] in (run[1:].lower(), run[1:].upper()) for run in _LETTERS.findall(text))
    ]
    return is_word and len(oddly_cased) < 2


def _has_only_typos(spellings: Counter[str]) -> bool:
    (_, usual), (_, next_commonest) = spellings.most_common(2)
    return next_commonest <= TYPO_SHARE * usual


def _commonest(spellings: Counter[str]) -> str:
    return max(sorted(spellings), key=spellings.__getitem__)


def _note_merges(column: RawColumn, clean: dict[str, str], counts: dict[str, int]) -> None:
    typed = column.cells
    if _size(column.strings) > _size(typed):  # a space after a separator is no part of a cell
        counts = value_counts(typed := pc.utf8_ltrim(column.strings, PADDING))
    labels = {text: clean[bare] for text in counts if (bare := text.rstrip(PADDING)) in clean}
    if len(labels) > len(set(labels.values())):
        usual = {labels[t]: t for t in sorted(labels, key=lambda t: (t == labels[t], counts[t]))}
        merged = pa.array([text for text, label in labels.items() if usual[label] != text])
        column.note(pc.is_in(typed, merged), "merged with a commoner spelling")


def _size(cells: pa.ChunkedArray) -> int:
    return pc.sum(pc.binary_length(cells)).as_py() or 0


def _markers_used_as_labels(marks: set[str], counts: dict[str, int]) -> set[str]:
    """NA is a class where it is over half as common as any, or stands among codes like EU."""
    others = {text: count for text, count in counts.items() if text not in marks}
    are_codes = any(re.fullmatch("(?!NO|OK)[A-Z]{2}", text) for text in others)
    least = max(others.values()) / 2 if len(others) > 1 else 0
    return {
        mark
        for mark in marks
        if mark[0] != "#" and (counts[mark] > least or (mark == "NA" and are_codes))
    }
