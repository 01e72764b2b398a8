"""The numbers and words of an output, without what only says how they are shown."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from chalklab.claims.agreement import PrintedNumber, read_number
from chalklab.notebooks.volatile import BLANK, DATE

NUMBER, WORD, VALUE = "number", "word", "value"  # the last is a date, a path or a blank
Agreement = Callable[[PrintedNumber, float], bool]

VERSION = r"\d+\.\d+(?:\.(?:dev|post)?\d\w*)+(?:\+[a-z]\w*)?"
_DTYPE = r"(?:u?int|float|complex|longlong|longdouble|bool|str|bytes|object|void|record)\w*"
_PRESENTATION = [
    # What a plotting call returns, and other objects that have no value to show.
    r"[\[(]?<(?:matplotlib|mpl_toolkits|seaborn|IPython|Figure|Axes|a list of|function |module "
    r"|\w+Container|\w+Subplot|built-in|ufunc|Animation|ipywidgets|plotnine|ggplot|PIL)"
    r"(?:[^<>\n]|<[^<>\n]*+>){0,300}+>[\])]?",
    r"\[?\bText\(-?[\d.]+, ?-?[\d.]+, ?u?['\"].{0,300}?['\"]\)\]?",
    rf"(?: object)? at {BLANK}",
    r"(?<=<)(?:class |type )?'?(?:\w+\.)*(?=\w+(?:'>| object| at ))",
    # Classes move between a library's modules.
    r"\b(?:pandas|sklearn|scipy|statsmodels|matplotlib|pathlib)\.(?:[a-z_]\w*\.)*(?=[A-Z])",
    # NumPy and SciPy.
    r"<[\w ]+ sparse \w+ of dtype .*\n.*>\n +Coords\tValues$",  # above the entries themselves
    rf"\b(?:np|numpy)\.(?:{_DTYPE}(?=\()|(?=True_|False_|nan|inf|\w+64\(|{_DTYPE}))",
    r"(?<=True)_\b|(?<=False)_\b",
    r"\bdtype=(?:\[[^\]]*\]|'[^']*'|[\w.]+(?:\[[^\]]*\])?)",
    r"(?<=<)\d+x\d+ sparse matrix of type '.*'|(?<=<)[\w ]+ sparse matrix of dtype '\w+'",
    r"(?<=stored elements) (?:in [\w ]+ format|and shape \([\d, ]+\))",
    r"\barray(?=\()|\bfill_value=(?:'\?'|999999|1e\+20)",
    # pandas.
    r"^<\w+Array>$",
    r"\bdtype: \w+(?:\[[^\]\n]*\])?|^dtypes: .*|^memory usage: [\d.+]+ \w+$",
    r"\bFreq: [\w-]+(?=,)|\bfreq='[\w-]+'|\bdtype\('O'\)|<StringDtype\([^()]*\)>",
    r"\b(?:U?Int|Float)64(?=Index)|(?:(?<=(?:datetime|imedelta)64\[)|(?<=<[Mm]8\[))[mun]?s",
    r"\bgrad_fn=<\w+>",  # PyTorch
    # Python's hints change with each release.
    r"\.? Did you mean:? \S+\?$",
    # The build of Python, in `sys.version`.
    r"(?:\|[\w ,.()-]+\| )?\([\w/.:]+, [^()\n]+\)(?:\s|\\n)+\[(?:GCC|Clang|MSC) [^\]]*\]",
    # SciPy's tests and NumPy's decompositions once returned plain tuples.
    r"\b\w+Result(?=\(\w+=)|(?<=Result\()\w+=|\b(?:pvalue|dof|expected_freq)=",
    r"(?<=\), )(?:eigenvectors|S|Vh|R|logabsdet)=",
    # Python 2.
    r"\bu(?=['\"])|(?<=\d)L\b|\bdict_(?:keys|values|items)(?=\()",
]
_PRESENTATION_PATTERN = re.compile("|".join(f"(?:{each})" for each in _PRESENTATION), re.MULTILINE)
# A folder's name may have spaces, as in "C:\Users\Ann Lee\x.csv". "/tmp/out 3/4" is no such path.
_PATH_PART = r"[\w@+-]+(?: [\w@+()-]+){1,5}(?=\\+\w|/[^\W\d])|[\w.@+-]+"
_TOKEN = re.compile(
    rf"(?P<date>{DATE})"
    rf"|(?P<path>(?<![\w./<])(?:{BLANK}|[A-Za-z]:|/[\w.-]+(?=/))(?:[\\/]{{1,2}}(?:{_PATH_PART}))+"
    rf"|{BLANK})"
    rf"|(?P<word>{VERSION}|[^\W\d_]\w*|_+[^\W_]\w*)"
    r"|(?P<number>[-+−]?(?:[0-9]+(?:\.(?!\.)[0-9]*)?|(?<!\.)\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?%?)"
    r"|(?P<ellipsis>\.{2,3})"
    r"|[-=_─━]{2,}(?!\.?\d)|[\s,;:.(){}'\"`|\\=_─-╿↪]"  # layout, but not the sign in "w=-1"
    r"|(?<=[\w.])/(?=[\w.])"  # where Windows has a backslash
    r"|(?P<symbol>[<>!]=|.)"
)
_SYNONYMS = {
    "NaN": "nan",
    "Inf": "inf",
    "int32": "int64",  # on Windows, before NumPy 2
    "WindowsPath": "PosixPath",
    "Overwriting": "Writing",  # by %%writefile
    "Warnings": "Notes",  # under a summary of statsmodels
}
# What pandas 3 shows for a column of text and for a gap in it, and pandas 2 for dummy variables.
_RENAMED = [{"object", "str"}, {"None", "NaN"}, {"0", "False"}, {"1", "True"}]


class Token(NamedTuple):
    text: str
    start: int
    kind: str
    number: PrintedNumber | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def shape(self) -> str:
        """What two outputs of the same form share: their words, and the places of their values."""
        return _SYNONYMS.get(self.text, self.text) if self.kind == WORD else ""


def has_content(text: str) -> bool:
    """Return whether a displayed value shows more than objects such as a plot's lines."""
    shown, objects = _PRESENTATION_PATTERN.subn(" ", text[:5000])
    return bool(re.search(rf"[\w{BLANK}]|^\s*\(\[\]", shown) if objects else text.strip())


@lru_cache(maxsize=512)
def tokenize(text: str) -> tuple[Token, ...]:
    masked = _PRESENTATION_PATTERN.sub(lambda match: " " * len(match[0]), text)
    tokens = []
    for match in _TOKEN.finditer(masked):
        if kind := match.lastgroup:
            number = read_number(match[0]) if kind == "number" else None
            kind = NUMBER if number else VALUE if kind in ("date", "path") else WORD
            tokens.append(Token(match[0], match.start(), kind, number))
    return tuple(_with_sorted_braces(tokens, masked))


def tokens_agree(stored: Token, today: Token, rule: Agreement) -> bool:
    if stored.text == today.text or BLANK in (stored.text, today.text):
        return True
    if stored.number and today.number:
        return _numbers_agree(stored, stored.number, today, today.number, rule)
    if stored.kind == today.kind == VALUE:
        return _file_name(stored.text) == _file_name(today.text)
    is_renamed = {stored.text, today.text} in _RENAMED
    return is_renamed or (stored.kind == today.kind == WORD and stored.shape == today.shape)


def significant_digits(text: str) -> int:
    return len(re.sub(r"\D", "", re.split("[eE]", text)[0]).lstrip("0"))


def _numbers_agree(
    stored: Token, old: PrintedNumber, today: Token, new: PrintedNumber, rule: Agreement
) -> bool:
    """The one with fewer digits counts as printed, and the other as computed."""
    if old.unit >= new.unit:
        return rule(_exact_if_short(stored.text, old), new.value)
    # Libraries round to three digits or more, so a shorter number of today's is exact.
    is_rounded = significant_digits(today.text) >= 3 or new.unit <= 0.001
    printed = _exact_if_short(today.text, new) if is_rounded else PrintedNumber(new.value)
    return rule(printed, old.value)


def _exact_if_short(text: str, number: PrintedNumber) -> PrintedNumber:
    """Python prints 1.0, 0.9 and 1e-05 for exactly those values, so 0.96 is no 1.0."""
    is_exact = re.fullmatch(r"[-+−]?(?:\d+\.0?|0?\.\d|\de[-+]?\d+)", text)
    return PrintedNumber(number.value) if is_exact else number


def _file_name(text: str) -> str:
    """Two machines have the same file in different folders. A date is returned whole."""
    if re.fullmatch(DATE, text):
        text = re.sub(r"(?<=\.\d{6})\d+|\.0+$", "", text)  # pandas 3 has no nanoseconds by default
        return " ".join(text.replace("T", " ").removesuffix(" 00:00:00").split())
    name = re.split(r"[\\/]", text)[-1].rstrip(".")
    return name if "." in name else ""


def _with_sorted_braces(tokens: list[Token], text: str) -> list[Token]:
    """The order of a set is arbitrary, and IPython once sorted dictionaries."""
    if "{" not in text and "OrderedDict(" not in text:
        return tokens
    marks = ((match.start(), match[0]) for match in re.finditer(r"[\[({,})\]]", text))
    opened: list[tuple[str, list[list[Token]]]] = [("", [[]])]  # each bracket, and its items
    parts: list[tuple[int, Token | str]] = [(each.start, each) for each in tokens]
    for at, part in sorted([*parts, *marks], key=lambda at: at[0]):
        items = opened[-1][1]
        if isinstance(part, Token):
            items[-1].append(part)
        elif part == ",":
            items.append([])
        elif part in "[({":
            is_ordered = text.endswith("OrderedDict(", 0, at)
            opened.append(("ordered" + part if is_ordered else part, [[]]))
        elif len(opened) > 1:
            if (bracket := opened.pop()[0]) == "{":
                items.sort(key=lambda item: [each.text for each in item])
            elif bracket == "ordered[":  # Python 3.12 shows braces in place of this list
                del opened[-1][1][-1][-1:], items[-1][-1:]
            opened[-1][1][-1].extend(chain(*items))
    return [token for _, items in opened for token in chain(*items)]
