"""Setting a cell's stored outputs beside those of a run, token by token."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import groupby, takewhile, zip_longest
from typing import TypeVar

from chalklab.claims.agreement import agrees
from chalklab.notebooks.passages import Passage, displayed, stream
from chalklab.notebooks.reading import Output
from chalklab.notebooks.tokens import VERSION, Token, tokenize, tokens_agree

Item = TypeVar("Item")
Tokens = Sequence[Token]

_ELLIPSES = ("..", "...")
_MAX_ALIGNED = 4 * 10**6  # pairs of tokens: beyond this, a stretch that differs is one difference
# What counts only if both sides show it.
_OPTIONAL = [
    # The size of a table, a series or an array, if it is shortened.
    re.compile(r"\[?\b\d+ rows [x×] \d+ columns\]?|\bLength: \d+,|(?<=\]),\s+shape=\([\d, ]+\)"),
    # The header and the positions that `DataFrame.info` has had since pandas 1.
    re.compile(r"^ # +Column .*Dtype|^ \d+ (?=.* \d+ non-null )", re.MULTILINE),
    re.compile(r"(?<=64), (?:left|right)\b"),  # in the type of `pd.cut`'s intervals
]
_SERIES_END = re.compile(r"(?:Name: ([^,\n]*), )?(?:Length: \d+, )?dtype: \w+$", re.MULTILINE)
_P_VALUE = r"(?i:(?<![a-z])p[-_ ]?val(?:ue)?s?_?|\bpr(?:ob)? ?\([^()]+\)|\bp ?> ?\|\w\|)"
_P_VALUE_LABEL = re.compile(rf"(?:{_P_VALUE}|(?<![^\s('\"])p)[\s'\":=]*(?:is )?(?:np\.float64\()?$")
_P_VALUE_CODE = re.compile(rf"(?m)^[^,\n]*(?:{_P_VALUE}|\.sf\(.*)(?:\[.*\])?\)?\s*\Z")
_ESTIMATOR = re.compile(r"\b[A-Z]\w*\((?:\w+=|\))")


@dataclass(frozen=True)
class Mismatch:
    """Some stored tokens, and those that a run has in their place. Either may be none."""

    stored: tuple[Token, ...]
    today: tuple[Token, ...]


@dataclass(frozen=True)
class PassagePair:
    name: str  # the same in every run of a cell
    stored: Passage
    today: Passage
    source: str
    fitted: bool

    @cached_property
    def tokens(self) -> tuple[Tokens, Tokens]:
        """The tokens that both sides show, when one is shortened or lists more settings."""
        old, new = _in_both(self.stored, self.today)
        if _ESTIMATOR.search(self.stored.text) and _ESTIMATOR.search(self.today.text):
            is_tuned = "best" in self.source.lower()
            old, new = _common_settings(old, self.stored.text, new, self.today.text, is_tuned)
        return old, new

    @cached_property
    def _rule(self) -> partial[bool]:
        """What is left of a zero is larger beside large numbers."""
        largest = max((abs(each.number.value) for each in self.tokens[0] if each.number), default=0)
        return partial(agrees, scale=min(max(largest / 1e3, 1.0), 1e4), fitted=self.fitted)

    @cached_property
    def counterparts(self) -> dict[Token, Token]:
        """Today's token for each stored one, as far from each end as the two have one form."""
        old, new = self.tokens
        if len(old) == len(new):
            return dict(zip(old, new, strict=True))
        head, tail = _common_ends(old, new, lambda a, b: a.shape == b.shape)
        ends = zip(old[len(old) - tail :], new[len(new) - tail :], strict=True)
        return dict([*zip(old[:head], new[:head], strict=True), *ends])

    @cached_property
    def _shows_versions(self) -> bool:
        return bool(re.search(r"(?i)(?<![a-z])version|watermark", self.source + self.stored.text))

    @property
    def same_length(self) -> bool:
        return len(self.tokens[0]) == len(self.tokens[1])

    def agree(self, stored: Token, today: Token) -> bool:
        if self._shows_versions and _are_versions(stored.text, today.text):
            return True
        is_p_value = stored.text != today.text and self._is_p_value(stored)
        rule = partial(self._rule, p_value=True) if is_p_value else self._rule
        return tokens_agree(stored, today, rule)

    def _is_p_value(self, token: Token) -> bool:
        """Only its label, or the code that shows it, tells a tiny p-value from rounding error."""
        if not token.number or not 0 < token.number.value < 1e-8:
            return False
        passage = (
            self.stored if self.stored.text.startswith(token.text, token.start) else self.today
        )
        labels = passage.labels(token.start, token.end)
        return any(map(_P_VALUE_LABEL.search, labels)) or bool(_P_VALUE_CODE.search(self.source))

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        if self.stored.text == self.today.text:
            return []
        old, new = self.tokens
        head, tail = (0, 0) if self.same_length else _common_ends(old, new, self.agree)
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        blocks = [(old, new)] if self.same_length else _differing_blocks(old, new)
        found = []
        for ours, theirs in blocks:
            if len(ours) == len(theirs):
                pairs = zip(ours, theirs, strict=True)
                found += [Mismatch((a,), (b,)) for a, b in pairs if not self.agree(a, b)]
            else:
                found.append(Mismatch(tuple(ours), tuple(theirs)))
        return found


def pair_outputs(
    stored: list[Output], today: list[Output], source: str, fitted: bool
) -> list[PassagePair]:
    """Pair what was printed, and then each displayed value in the best form that both have."""
    pairs = []
    for name in ("stdout", "stderr"):
        old, new = stream(stored, name), stream(today, name)
        # Libraries' messages come and go on standard error, so it counts only if it keeps its form.
        if name == "stdout" or len(old.split()) == len(new.split()):
            pairs.append(PassagePair(name, Passage(old), Passage(new), source, fitted))
    values = zip_longest(displayed(stored), displayed(today), fillvalue={"": Passage()})
    for position, (before, after) in enumerate(values):
        forms = [(kind, kind) for kind in before if kind in after]
        best, *others = (
            PassagePair(f"{position} {ours}", before[ours], after[theirs], source, fitted)
            for ours, theirs in forms or [(next(iter(before)), next(iter(after)))]
        )
        if not best.mismatches:  # a table's plain text may show other columns than its HTML
            plain = (each for each in others if each.name.endswith("plain"))
            best = next((each for each in plain if each.mismatches and _is_alike(each)), best)
        pairs.append(best)
    return [each for each in pairs if each.stored.text or each.today.text]


def _are_versions(*texts: str) -> bool:
    """One of them may have only two parts, as in 1.0 and 1.9.1."""
    is_long = any(re.fullmatch(VERSION, each) for each in texts)
    return is_long and all(re.match(r"\d+\.\d", each) for each in texts)


def _is_alike(pair: PassagePair) -> bool:
    old, new = pair.tokens
    return pair.same_length and all(a.kind == b.kind for a, b in zip(old, new, strict=True))


def _common_ends(old: Tokens, new: Tokens, same: Callable[[Token, Token], bool]) -> tuple[int, int]:
    def length(ours: Tokens, theirs: Tokens) -> int:
        return sum(takewhile(bool, map(same, ours, theirs)))

    head = length(old, new)
    return head, length(old[head:][::-1], new[head:][::-1])


def _differing_blocks(old: Tokens, new: Tokens) -> Iterator[tuple[Tokens, Tokens]]:
    """Yield blocks that cover both sides. Those of equal length are then compared one to one."""
    if len(old) * len(new) > _MAX_ALIGNED:
        yield old, new
        return
    for _, a, b, c, d in SequenceMatcher(None, _keys(old), _keys(new)).get_opcodes():
        yield old[a:b], new[c:d]


def _keys(tokens: Tokens) -> list[str]:
    return [f"{each.number.value:.3g}" if each.number else each.shape for each in tokens]


def _in_both(stored: Passage, today: Passage) -> tuple[Tokens, Tokens]:
    """Leave out the rows and columns that only one side shows, where the other has dots."""
    old, new = _without_extras(stored.text, today.text), _without_extras(today.text, stored.text)
    if len(old) == len(new) or not any(each.text in _ELLIPSES for each in (*old, *new)):
        return old, new
    kept: tuple[list[Token], list[Token]] = [], []
    ours, theirs = _shown_in_both(_rows(stored, old), _rows(today, new), _is_gap)
    for old_row, new_row in zip_longest(ours, theirs):
        cells = _shown_in_both(old_row or [], new_row or [], lambda cell: _is_gap([cell]))
        for side, found in zip(kept, cells, strict=True):
            side += [token for cell in found for token in cell]
    return kept


def _without_extras(text: str, other: str) -> Tokens:
    """Return a text's tokens, without those that the other text's library does not show."""
    spans = [*_names_of_counts(text, other)]
    for pattern in _OPTIONAL:
        if (found := [*pattern.finditer(text)]) and len(found) != len(pattern.findall(other)):
            spans += [each.span() for each in found]
    hidden = {at for span in spans for at in range(*span)}
    tokens = tokenize(text)
    return [each for each in tokens if each.start not in hidden] if hidden else tokens


def _names_of_counts(text: str, other: str) -> Iterator[tuple[int, int]]:
    """pandas 2 calls the result of `value_counts` "count", and puts its former name above it."""
    start = other_start = 0
    for ours, theirs in zip(_SERIES_END.finditer(text), _SERIES_END.finditer(other), strict=False):
        if len({ours[1], theirs[1]} & {"count", "proportion"}) == 1 and ours[1] != theirs[1]:
            yield (ours.start(), ours.end(1)) if ours[1] else (0, 0)
            title = re.compile(rf"(?<!\S){re.escape(theirs[1] or '')}\n")
            titles = [*title.finditer(text, start, ours.start())]
            if len(titles) > len(title.findall(other, other_start, theirs.start())):
                yield titles[-1].span()
        start, other_start = ours.end(), theirs.end()


def _rows(passage: Passage, tokens: Tokens) -> list[list[list[Token]]]:
    """Group tokens by line and by cell. In plain text, each token is a cell."""
    lines, tabs = ([m.start() for m in re.finditer(mark, passage.text)] for mark in "\n\t")
    rows = []
    for _, row in groupby(tokens, lambda token: bisect_right(lines, token.start)):
        cells = groupby(row, lambda t: bisect_right(tabs, t.start) if passage.is_table else t.start)
        rows.append([list(cell) for _, cell in cells])
    return rows


def _is_gap(row: list[list[Token]]) -> bool:
    return all(token.text in _ELLIPSES for cell in row for token in cell)


def _shown_in_both(
    old: list[Item], new: list[Item], is_gap: Callable[[Item], bool]
) -> tuple[list[Item], list[Item]]:
    gaps = [
        (at, len(side) - at - 1) for side in (old, new) for at, x in enumerate(side) if is_gap(x)
    ]
    if not gaps or len(gaps) > 2 or len(old) == len(new):
        return old, new
    head, tail = map(min, zip(*gaps, strict=True))
    if head + tail > min(len(old), len(new)):
        return old, new
    return old[:head] + old[len(old) - tail :], new[:head] + new[len(new) - tail :]


def _common_settings(
    old: Tokens, stored: str, new: Tokens, today: str, is_tuned: bool
) -> tuple[Tokens, Tokens]:
    """scikit-learn once listed every setting of an estimator, and now those that are no default.

    A tuned setting is a result, so it counts if it comes or goes, except beside a full list.
    """
    ours, theirs = _settings(stored), _settings(today)
    common, more = sorted(({name for name, _ in each} for each in (ours, theirs)), key=len)
    is_full = any(re.search(rf"\b{name}=(?:None|True)", stored + today) for name in more - common)
    if not common < more or (is_tuned and not is_full):
        return old, new

    def kept(tokens: Tokens, settings: list[tuple[str, range]]) -> Tokens:
        spans = [span for name, span in settings if name not in common]
        return [each for each in tokens if not any(each.start in span for span in spans)]

    return kept(old, ours), kept(new, theirs)


def _settings(text: str) -> list[tuple[str, range]]:
    """Return each keyword argument in the text of a call, with the offsets that it covers."""
    found, opened = [], [("", 0)]
    for match in re.finditer(r"'[^']*'|(\w+)=|[\[({,})\]]", text[:20_000]):
        if match[1]:
            opened[-1] = match[1], match.start()
        elif match[0] in "[({":
            opened.append(("", 0))
        elif match[0] in ",})]" and len(opened) > 1:
            name, start = opened.pop()
            found += [(name, range(start, match.start()))] if name else []
            opened += [("", 0)] if match[0] == "," else []
    return found
