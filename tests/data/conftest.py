import pandas as pd
import pytest

from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, target=None, like=None, dialect=None, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), target=target, like=like, dialect=dialect)

    return read


@pytest.fixture
def column(read):
    """Read cells as the column x, and return its values with None for the missing."""

    def column(cells, separator=";", **more):
        rows = [f"{cell}{separator}r{place}" for place, cell in enumerate(cells.split("|"))]
        values = read("\n".join([f"x{separator}row", *rows]), header=1, **more).table["x"]
        return [None if pd.isna(value) else value for value in values]

    return column
