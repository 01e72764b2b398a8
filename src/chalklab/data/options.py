"""What a user can say about a table file that the file itself leaves open."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from chalklab.errors import ChalklabError, suggestion
from chalklab.spelling import canonical_name, spelling

KINDS = ("number", "boolean", "date", "time", "duration", "category", "text")
SPELT_TARGET = "spelt_target"  # in a dialect: the target has spellings such as 3.10 for 3.1
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """Each is worked out from the file when it is None."""

    encoding: str | None = None  # --encoding: a codec's name, such as "cp1250"
    separator: str | None = None  # --separator: one character, "tab" or "space"
    decimal: str | None = None  # --decimal: "." or ","
    header: int | None = None  # --header: the line with the column names, or 0 for none
    sheet: str | None = None  # --sheet: a worksheet's name, or its number from 1
    day_first: bool | None = None  # --day-first or --no-day-first
    as_text: Sequence[str] | None = None  # columns to take as written, such as those of --drop
    kinds: Mapping[str, str] | None = None  # --as: a column's name, and one of KINDS
    missing: Sequence[str | float] | None = None  # --missing: codes for a missing value

    def __post_init__(self) -> None:
        if not isinstance(self.kinds or {}, Mapping):
            raise ChalklabError(f"kinds must map columns to kinds, not be {self.kinds!r}.")
        for name, kind in (self.kinds or {}).items():
            if kind not in KINDS:
                hint = suggestion(str(kind), list(KINDS))
                raise ChalklabError(f"The column {name!r} cannot be read as {kind!r}. {hint}")
        separator = self.separator_character
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ChalklabError(
                f"--separator must be one character, tab or space, not {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ChalklabError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.header is not None and self.header < 0:
            raise ChalklabError(
                f"--header must be a line number, or 0 for none, not {self.header}."
            )

    @property
    def missing_codes(self) -> list[str]:
        """The codes as a file would spell them. From Python, a lone one needs no list."""
        given = [] if self.missing is None else self.missing
        codes = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return [spelling(code).strip() for code in codes]

    @property
    def declared_names(self) -> set[str]:
        """The canonical names of the columns whose kind is given."""
        return {canonical_name(str(name)) for name in self.kinds or ()}

    @property
    def separator_character(self) -> str | None:
        return self.separator and _SEPARATOR_NAMES.get(self.separator, self.separator)
