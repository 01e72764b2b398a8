"""What a user can say about a table file that the file itself leaves open."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Each is worked out from the file when it is None."""

    encoding: str | None = None  # --encoding: a codec's name, such as "cp1250"
    separator: str | None = None  # --separator: one character, "tab" or "space"
    decimal: str | None = None  # --decimal: "." or ","
    header: int | None = None  # --header: the line with the column names, or 0 for none
    sheet: str | None = None  # --sheet: a worksheet's name, or its number from 1
    day_first: bool | None = None  # --day-first or --no-day-first
