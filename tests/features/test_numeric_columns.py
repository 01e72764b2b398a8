import pandas as pd
import pytest

from chalklab.errors import ChalklabError
from chalklab.features.encoder import NumericColumns

TABLE = pd.DataFrame({"a": [1, 2], "b": [3.0, 4.0]})


def test_columns_are_taken_by_name():
    encoder = NumericColumns().fit(TABLE)
    assert encoder.transform(TABLE[["b", "a"]].assign(c="x")).tolist() == [[1, 3], [2, 4]]
    with pytest.raises(ChalklabError, match="missing: 'a'"):
        encoder.transform(TABLE[["b"]])


def test_a_gap_names_the_setting_that_would_fill_it():
    with pytest.raises(ChalklabError, match=r"'b' is empty in 1 of 2 rows.*data\.kind.*'table'"):
        NumericColumns().fit_transform(TABLE.assign(b=[3.0, None]))
