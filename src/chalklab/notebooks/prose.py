"""Comparing the numbers in a notebook's Markdown with the outputs that they quote."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from chalklab.claims.agreement import PrintedNumber, agrees, read_number
from chalklab.claims.statuses import CHANGED, CONSISTENT, NOT_CHECKED, REPRODUCED, STALE
from chalklab.notebooks.comparing import PassagePair
from chalklab.notebooks.findings import Difference, Finding
from chalklab.notebooks.reading import Notebook
from chalklab.notebooks.tokens import NUMBER, Token, significant_digits, tokenize
from chalklab.notebooks.volatile import DATE

NEARBY = 3  # code cells on each side, within which an unmatched number is listed
FARTHEST = 50  # outputs on each side that a number can quote

_LABELS = (
    r"sections?|subsection|chapters?|fig(?:ure)?s?|tables?|eq(?:uation)?s?|algorithms?|exercises?"
    r"|examples?|problems?|lab|lectures?|steps?|parts?|questions?|tasks?|pages?|pp?|theorem|lemma"
    r"|cells?|lines?|weeks?|version|v|python|numpy|pandas|matplotlib|scikit-learn|scipy"
    r"|sect?|ch(?:ap)?|appendix|definitions?|listings?|slides?|homework|assignments?|abschnitt"
    r"|kapitel|sekcj\w+|punkc\w+"
    r"|rozdzia\w+|rys\w*|tabel\w+|zadani\w+|przykład\w*|wykład\w*|kapitol\w+|obr\w*|příklad\w*"
)
_NOT_RESULTS = re.compile(
    "|".join([
        r"^(```|~~~)(?s:.*?)(?:^\1|\Z)|<!--(?s:.*?)-->|</?[a-zA-Z][^<>]*>|&#?\w+;",
        r"`(?![-\d.%]+`)[^`\n]+`|\]\([^()\s]*(?: [^()]*)?\)|\w+://\S+|\[\^?\d+\]|\{[#.:][^{}]*\}",
        # The number of a heading, or of an item in a list.
        r"^[ \t>]*(?:#+ *[*_]*[1-9][\d.]*\w?(?![\d.%])|[1-9]\d?[.)](?=\s))",
        # The number of a title that is a paragraph, an item or a link.
        r"(?:\A|\n\n|^[ \t]*[-*+] |\[)[*_]*[1-9]\d?\.\d\d?\.?(?= [A-Z][a-z])",
        rf"(?i:\b(?:{_LABELS})|§)\.?[\s~]*\(?[1-9]\d{{0,2}}(?:\.\d\d?)*(?![\d%]|\.\d)\)?"
        r"(?:(?:, | and | to |[-–])[1-9]\d?\.\d\d?(?![\d%]))*",
        rf"{DATE}|\b\d\d?:\d\d\b(?![.,]\d)|\d+(?:\.\d+){{2,}}|\\(?:eq)?ref\{{[^}}]*\}}",
        # Conventional levels of significance and of confidence.
        r"(?:[<>≤≥]|\\[lg]eq?) ?0?[.,]0+[15](?!\d)|\b0?\.0[15](?= (?:significance )?level)",
        r"\b9[059] ?%(?= (?:confidence|prediction|credible|interval|CI\b))",
        r"(?<![\w}])_+|_+(?![\w{])",  # emphasis
    ]),
    re.MULTILINE,
)  # fmt: skip
_FORMULA = re.compile(
    r"(?<!\\)\$\$(?s:.+?)\$\$|(?<!\\)\$(?:[^$\n]|\n(?!\n))+?\$|\\begin(?s:.*?)\\end"
    r"|\\\(.+?\\\)|\\\[(?s:.+?)\\\]"
)
_QUANTITY = re.compile(
    r"(?<![\w.^/])(?P<sign>(?<![-–%)])[-−])?"
    r"(?P<digits>\d{1,3}(?:(?:,|\{,\}|\\,)\d{3})+(?:\.\d+)?(?!\d)|\d{1,3}\.\d{3},\d+"
    r"|(?:[1-9]\d{0,2}(?: \d{3})+(?!\d)|\d+)(?:(?:\.|,|\{,\})\d+)?|\.\d+)"
    r"(?:(?:[eE]|\s?(?:\\times|×|\\cdot)\s?10\^\{?)(?P<power>[-+]?\d{1,3})\}?)?"
    r"(?P<percent>\$?[ ~]{0,6}(?:\\,)?(?:\\?%|per ?cent|procent\w*))?(?![\d^]|[.,]\d)"
    r"(?=(?P<unit>[\w/]|-[a-zA-Z])?)",
    re.ASCII,
)
# In a formula, only a number that is all of one side is a result.
_BEFORE_RESULT = re.compile(
    r"(?:^\$*|^\\[(\[]|=|\\approx|≈|\\pm|\\simeq)[\s&]*(?:\\(?:\w+bf|boxed)\{)?$"
)
_ESTIMATE = re.compile(r"^\$*$|\\hat|R\^|[A-Z]{2}|\\text|\\mathrm")  # and not a constant
_EQUATION_NUMBER = re.compile(r"\([1-9]\d?\.\d\d?\)")
_ROUGH = re.compile(r"\d+\D+|[1-9],\d")  # a whole percentage, or what may be a pair
_AFTER_RESULT = re.compile(r"[\s.,}]*(?:$|\$|\\[\\)\]]|\\pm|\\end|\\q?quad)")


@dataclass(frozen=True)
class Quote:
    """A number in the prose. `readings` has the values that an output could show for it."""

    text: str
    span: tuple[int, int]
    readings: tuple[PrintedNumber, ...]
    digits: int
    is_signed: bool
    is_precise: bool  # whether it looks enough like a result to be listed if no output has it

    def fits(self, token: Token) -> bool:
        """Return whether it is an output's number, rounded or cut."""
        if not token.number:
            return False
        value = token.number.value if self.is_signed else abs(token.number.value)
        for each in self.readings:
            is_cut = (
                each.value * value > 0 and 0 <= abs(value) - abs(each.value) < 0.999 * each.unit
            )
            if agrees(each, value) or (is_cut and self.digits > 1):
                return True
        return False


def judge_prose(
    notebook: Notebook, outputs: Mapping[int, list[PassagePair]], code: Sequence[Finding]
) -> list[Finding]:
    """`outputs` has each code cell's stored and fresh outputs, and `code` their findings."""
    reader = _Outputs(notebook, outputs, {each.cell: each for each in code})
    findings = []
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "markdown":
            found = [
                *filter(None, (reader.verdict(each, number) for each in quotes(cell["source"])))
            ]
            for status in (STALE, NOT_CHECKED, CONSISTENT, REPRODUCED):
                if listed := [difference for each, difference in found if each == status]:
                    if status == STALE:
                        listed += [each for _, each in found if each.is_unmatched]
                    listed = [] if status == REPRODUCED else listed
                    reason = " ".join(dict.fromkeys(each.note for each in listed))
                    findings.append(Finding(number, status, reason, listed))
                    break
    return findings


def quotes(markdown: str) -> Iterator[Quote]:
    """Yield the numbers that could be results."""
    text = _NOT_RESULTS.sub(lambda match: " " * len(match[0]), re.sub(r"[^\S\n]", " ", markdown))
    formulas = [each for each in _FORMULA.finditer(text) if not _is_money(each[0])]
    for match in _QUANTITY.finditer(text):
        start, end = match.span()
        formula = next((each for each in formulas if each.start() <= start < each.end()), None)
        if formula and not (
            _BEFORE_RESULT.search(text[formula.start() : start][-40:])
            and _AFTER_RESULT.match(text[end : formula.end()])
        ):
            continue
        if match["unit"] and "." not in match["digits"]:  # as in 2D and 10-fold, but not 3.52kg
            continue
        if re.fullmatch(r"(?:1[89]|20)\d\d", match[0]) or not (readings := _readings(match)):
            continue
        is_whole = readings[0].unit == 1
        digits = significant_digits(match["digits"].rstrip("0") if is_whole else match["digits"])
        is_precise = digits > 1 and not is_whole and not _ROUGH.fullmatch(match[0])
        if formula:
            is_precise &= bool(_ESTIMATE.search(text[formula.start() : start]))
        elif match["unit"] or _EQUATION_NUMBER.fullmatch(text, start - 1, end + 1):
            is_precise = False
        yield Quote(match[0], match.span(), readings, digits, bool(match["sign"]), is_precise)


def _is_money(formula: str) -> bool:
    """The dollars of "from $5.20 to $7" enclose no formula."""
    return bool(re.fullmatch(r"\$\d[^\\=]*[a-z]{2}[^\\=]*[\s(]\$", formula))


def _readings(match: re.Match[str]) -> tuple[PrintedNumber, ...]:
    """A comma may part thousands or decimals, and 14.5% may have been printed as 0.145 or 14.5."""
    digits = match["digits"].replace("{,}", ",").replace("\\,", "").replace(" ", "")
    spellings = [digits.replace(",", "")] if re.match(r"[1-9]\d*,\d{3}\b|[^,]*$", digits) else []
    spellings += [digits.replace(".", "").replace(",", ".")] if re.search(r",\d+$", digits) else []
    exponent = f"e{match['power'] or 0}"
    endings = [exponent + "%", exponent] if match["percent"] else [exponent]
    found = (read_number(f"{match['sign'] or ''}{a}{b}") for a in spellings for b in endings)
    return tuple(each for each in found if each)


class _Outputs:
    def __init__(
        self,
        notebook: Notebook,
        pairs: Mapping[int, list[PassagePair]],
        findings: Mapping[int | None, Finding],
    ) -> None:
        self._cells, self._pairs, self._findings = notebook["cells"], pairs, findings
        self._code = list(pairs)
        self._showing = [cell for cell, found in pairs.items() if found]

    def verdict(self, quote: Quote, cell: int) -> tuple[str, Difference] | None:
        if not quote.digits or (quote.digits < 3 and self._is_setting(quote, cell)):
            return None
        for source in self._searched(quote, cell):
            stored = [(p, t) for p in self._pairs[source] for t in _numbers(p, 0) if quote.fits(t)]
            today = [t for p in self._pairs[source] for t in _numbers(p, 1) if quote.fits(t)]
            if stored:
                return self._on_quoted(quote, source, stored, today)
            if today:
                return self._on_fresh(quote, cell)
        if listed := self._on_fresh(quote, cell):
            return listed
        near = [source for source in self._near(cell) if source in self._showing]
        if quote.is_precise and near and not self._is_setting(quote, cell):
            return _unmatched(quote, f"The text's {quote.text} is in no output nearby.")
        return None

    def _on_fresh(self, quote: Quote, cell: int) -> tuple[str, Difference] | None:
        """Point out a text that is right today, where it is the stored output that is outdated."""
        for source in self._near(cell) if quote.digits > 1 else []:
            finding = self._findings.get(source)
            for each in finding.differences if finding and finding.status == CHANGED else []:
                if quote.fits(today := Token(each.today, 0, NUMBER, read_number(each.today))):
                    note = f"The text's {quote.text} agrees with today's run of cell {source}"
                    return _unmatched(quote, f"{note}, which stored {each.stored}.", today)
        return None

    def _on_quoted(
        self, quote: Quote, source: int, stored: list[tuple[PassagePair, Token]], today: list[Token]
    ) -> tuple[str, Difference] | None:
        fresh = [pair.counterparts.get(token) for pair, token in stored]
        if not all(pair.same_length for pair, _ in stored):  # the number may only have moved
            fresh += today
        status = self._findings[source].status
        if any(
            new and pair.agree(old, new) for (pair, old), new in zip(stored, fresh, strict=False)
        ):
            status = REPRODUCED  # the text may have more digits than the noise leaves
        if status == REPRODUCED or any(each and quote.fits(each) for each in fresh):
            return _listed(REPRODUCED, quote, "") if quote.digits > 1 else None
        changed = {(each.passage, each.stored_span) for each in self._findings[source].differences}
        has_changed = status == CHANGED and any(
            pair.name == name and start <= token.start < end
            for pair, token in stored
            for name, (start, end) in changed
        )
        said = f"The text says {quote.text}"
        if has_changed:
            now = f"now gives {fresh[0].text}" if fresh[0] else "no longer gives it"
            return _listed(STALE, quote, f"{said}, and cell {source} {now}.", fresh[0])
        if status in (CHANGED, CONSISTENT):
            return _listed(CONSISTENT, quote, f"{said}, which varies by chance in cell {source}.")
        if quote.digits > 1:
            return _listed(NOT_CHECKED, quote, f"It quotes cell {source}, which was not judged.")
        return None

    def _searched(self, quote: Quote, cell: int) -> Iterator[int]:
        """Yield the nearest cells first, and stop when a match would be likely by coincidence."""
        room = 10**quote.digits / 4
        for rank, source in enumerate(_nearest(cell, self._showing, FARTHEST)):
            room -= sum(len(_numbers(pair, 0)) for pair in self._pairs[source])
            is_adjacent = rank < 2 and source in self._near(cell)
            if quote.digits == 1 and not (is_adjacent and room > -10):
                return
            if room < 0 and not is_adjacent:
                return
            yield source

    def _near(self, cell: int) -> list[int]:
        return _nearest(cell, self._code, NEARBY)

    def _is_setting(self, quote: Quote, cell: int) -> bool:
        """A number that the code nearby spells out is an input."""
        values = {each.value for each in quote.readings}
        tokens = (t for n in self._near(cell) for t in tokenize(self._cells[n - 1]["source"]))
        return any(each.number and each.number.value in values for each in tokens)


def _nearest(cell: int, others: list[int], count: int) -> list[int]:
    """Return some cells from each side in turn. Prose more often follows its output."""
    at = bisect_left(others, cell)
    sides = zip_longest(reversed(others[max(at - count, 0) : at]), others[at : at + count])
    return [each for pair in sides for each in pair if each is not None]


def _numbers(pair: PassagePair, side: int) -> list[Token]:
    return [each for each in tokenize((pair.stored, pair.today)[side].text) if each.number]


def _listed(
    status: str, quote: Quote, note: str, today: Token | None = None
) -> tuple[str, Difference]:
    return status, Difference(
        quote.text, today.text if today else "", note=note, stored_span=quote.span
    )


def _unmatched(quote: Quote, note: str, today: Token | None = None) -> tuple[str, Difference]:
    return NOT_CHECKED, replace(_listed(NOT_CHECKED, quote, note, today)[1], is_unmatched=True)
