import os
import sys
from multiprocessing import active_children
from multiprocessing.connection import Connection

import pytest
from joblib import Parallel, delayed

from chalklab.forks import map_forked
from chalklab.parallel import one_thread

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks are used on Linux alone")


def test_results_come_in_order_from_several_processes():
    items, pids = zip(*map_forked(lambda item: (item, os.getpid()), "abcdefg", 3), strict=True)
    assert items == tuple("abcdefg")
    assert (pids[0], len(set(pids))) == (os.getpid(), 3)


def test_what_a_dying_fork_leaves_is_done_here():
    here = os.getpid()
    done = map_forked(lambda item: item if os.getpid() == here else os._exit(1), range(4), 2)
    assert done == [0, 1, 2, 3]


def test_a_result_that_is_cut_off_is_computed_again(monkeypatch):
    def send_half(connection, _):
        os.write(connection.fileno(), (1000).to_bytes(4) + bytes(500))

    monkeypatch.setattr(Connection, "send", send_half)
    assert map_forked(lambda item: item, range(4), 2) == [0, 1, 2, 3]


def test_a_models_own_n_jobs_starts_no_process():
    def work(_):
        return Parallel(n_jobs=2)(delayed(os.getpid)() for _ in range(4)) == [os.getpid()] * 4

    before = active_children()
    assert map_forked(work, range(2), 2) == [True, True]
    with one_thread():
        assert work(0)
    assert active_children() == before


def test_an_error_in_a_fork_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        map_forked(lambda item: 1 / (item - 1), range(2), 2)
