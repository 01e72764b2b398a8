"""The largest table, and the largest corpus, that are read."""

from chalklab.errors import ChalklabError

LIMITS = {"bytes": 1_000_000_000, "lines": 5_000_000, "columns": 20_000, "cells": 60_000_000}
TEXT_BYTES = LIMITS["bytes"]


def check_size(**counts: int) -> None:
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise ChalklabError(
                f"The table is past the limit of {LIMITS[unit]:,} {unit}. Use a part of it."
            )


def check_text_size(size: int, what: object) -> None:
    if size > TEXT_BYTES:
        raise ChalklabError(f"{what} holds more than the limit of {TEXT_BYTES / 1e9:g} GB of text.")
