"""The largest table that is read."""

from chalklab.errors import ChalklabError

LIMITS = {"bytes": 1_000_000_000, "lines": 5_000_000, "columns": 20_000, "cells": 60_000_000}


def check_size(**counts: int) -> None:
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise ChalklabError(
                f"The table is past the limit of {LIMITS[unit]:,} {unit}. Use a part of it."
            )
