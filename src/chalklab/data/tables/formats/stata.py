"""Stata's .dta. Value labels make a column categorical, unless they only annotate its numbers."""

import io
import re
import struct
import warnings

import numpy as np
import pandas as pd

from chalklab.data.limits import check_size
from chalklab.data.tables.formats.frames import frame_grid, text_bytes
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.data.wording import listed
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical, canonical_name, spelling

_DAMAGE = ValueError, LookupError, StopIteration, MemoryError, OverflowError, struct.error
_NO_ANSWER = re.compile(
    r"\b(refus\w*|do(n'?t| not) know|dk|missing|unknown|no (answer|response)|n/?a|inap\w*"
    r"|not (applicable|asked|available|stated|ascertained))\b"
)
_MISSING_CODE = re.compile(r"-\d+|9+[6-9]|[789]|77+|88+")


def read_stata(content: bytes, reading: Reading) -> Grid:
    try:
        # As Python's strings, the cells that share a long text share its memory.
        with pd.option_context("mode.string_storage", "python"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            stream = io.BytesIO(content)
            with pd.read_stata(stream, convert_categoricals=False, iterator=True) as reader:
                frame, label_sets = reader.read(), reader.value_labels()
    except _DAMAGE as error:
        reason = " ".join(str(error).split())[:150].rstrip(".") or "it is cut short"
        raise ChalklabError(f"It cannot be read as Stata data ({reason}).") from None
    check_size(bytes=frame.memory_usage(deep=True).sum())
    for name, label_set in zip(frame, _label_set_names(content, list(frame)), strict=False):
        if label_set in label_sets and frame[name].dtype.kind in "fi":
            frame[name] = _labelled(frame[name], label_sets[label_set], reading)
    grid = frame_grid(frame.set_axis(range(1, len(frame) + 1)), reading)
    check_size(bytes=sum(text_bytes(chunk) for cells in grid.columns for chunk in cells.chunks))
    return grid


def _label_set_names(content: bytes, columns: list[str]) -> list[str]:
    """Return the name of each column's set of labels, which pandas reads but does not offer."""
    count, version = len(columns), content[0]
    if content.startswith(b"<stata_dta>"):
        start = content.find(tag := b"<value_label_names>") + len(tag)
        width = (content.find(b"</value_label_names>", start) - start) // max(count, 1)
    else:
        # After the header come the columns' types, names, sort order and formats.
        width = 33 if version > 108 else 9
        header = 109 if version > 105 else 60 if version == 105 else 42
        format_width = 49 if version > 113 else 12 if version > 104 else 7
        start = header + count * (1 + width + format_width) + 2 * (count + 1)
    fields = (content[start + at * width :][:width] for at in range(count))
    return [field.partition(b"\0")[0].decode(errors="replace") for field in fields]


def _labelled(codes: pd.Series, labels: dict[int, str], reading: Reading) -> pd.Series:
    """Return the labels as categories, or else the numbers without the codes for no answer."""
    values = codes.dropna().unique().tolist()
    unlabelled = [value for value in values if value not in labels]
    no_answer = [code for code in labels if _means_no_answer(code, labels[code], unlabelled)]
    kinds = {**(reading.like or {}), **(reading.options.kinds or {})}
    kind = {canonical_name(str(n)): kinds[n] for n in kinds}.get(canonical_name(str(codes.name)))
    named = [code for code in labels if code not in no_answer]
    if kind != "number" if kind else _are_categories(named, unlabelled):
        texts = codes.map({value: labels.get(value) or spelling(value) for value in values})
        return texts.astype("category")
    if found := [f"{code} ({labels[code]!r})" for code in no_answer if code in values]:
        reading.notes.add(
            f"Column {codes.name!r}: read as missing, by their labels: {listed(found)}."
        )
    return codes.mask(codes.isin(no_answer))


def _are_categories(named: list[int], unlabelled: list[float]) -> bool:
    """Tell names, with a few left out, from a scale that is labelled at its ends or at 0."""
    if not unlabelled or len(named) < 2:
        return not unlabelled
    is_scale = any(min(named) < value < max(named) for value in unlabelled)
    return len(named) > 2 * len(unlabelled) if is_scale else len(named) >= len(unlabelled)


def _means_no_answer(code: int, label: str, unlabelled: list[float]) -> bool:
    """99 may be "Refused", but "99 or older" is an age."""
    if _NO_ANSWER.search(canonical(label)):
        return True
    if not unlabelled or not _MISSING_CODE.fullmatch(str(code)) or re.search(r"\d", label):
        return False
    low, high = np.min(unlabelled), np.max(unlabelled)
    return bool(code > 2 * high or (code < -1 and low >= 0))
