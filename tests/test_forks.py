import os
import sys

import pytest

from chalklab.forks import map_forked

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are used on Linux alone")


def test_results_come_in_order_from_several_processes():
    items, pids = zip(*map_forked(lambda item: (item, os.getpid()), 7, 3), strict=True)
    assert items == tuple(range(7))
    assert (pids[0], len(set(pids))) == (os.getpid(), 3)


def test_what_a_dying_fork_leaves_is_done_here():
    here = os.getpid()
    assert map_forked(lambda item: item if os.getpid() == here else os._exit(1), 4, 2) == [
        0,
        1,
        2,
        3,
    ]


def test_an_error_in_a_fork_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        map_forked(lambda item: 1 / (item - 1), 2, 2)
