import numpy as np
import pytest

from chalklab.files import digest_path, read_json, replacing, write_json, write_text
from chalklab.seeds import derive_seed


def fail_halfway(target):
    with replacing(target) as scratch:
        write_text(scratch / "new", "half")
        raise KeyboardInterrupt


def test_a_failed_write_leaves_the_old_result_and_nothing_else(tmp_path):
    write_text(tmp_path / "result" / "old", "whole")
    before = digest_path(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        fail_halfway(tmp_path / "result")
    assert digest_path(tmp_path) == before


@pytest.mark.parametrize(("first_wins", "kept"), [(False, "new"), (True, "old")])
def test_a_folder_is_replaced_whole_or_left_whole(tmp_path, first_wins, kept):
    write_text(tmp_path / "result" / "old", "")
    with replacing(tmp_path / "result", first_wins=first_wins) as scratch:
        write_text(scratch / "new", "")
    assert [path.name for path in tmp_path.rglob("*")] == ["result", kept]


def test_json_is_strict(tmp_path):
    write_json(tmp_path / "x.json", {"values": np.array([1.5, np.nan, np.inf]), 2: np.int64(3)})
    assert read_json(tmp_path / "x.json") == {"values": [1.5, None, "inf"], "2": 3}


def test_each_purpose_has_a_stream_of_its_own():
    purposes = [(0, "a"), (1, "a"), (0, "b"), (0, "a", "b"), (0, "ab")]
    assert len({derive_seed(*purpose) for purpose in purposes}) == len(purposes)
