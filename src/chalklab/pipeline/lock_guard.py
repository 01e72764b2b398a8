"""Removing the lock files that a dying DVC leaves half-written.

DVC rewrites dvc.lock in place after every stage. If it is killed meanwhile, or the disk is full,
it refuses to start again, and no stage gets the chance to put that right. So a small process
outlives DVC and looks. DVC rebuilds a missing dvc.lock, from its cache where it can.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


def guard_locks(root: Path) -> None:
    if "DVC_STAGE" not in os.environ or sys.platform == "win32":
        return
    try:
        dvc = int((root / ".dvc/tmp/lock").read_bytes())
    except (OSError, ValueError):  # DVC is set up to lock in another way
        return
    if os.fork() == 0:
        try:
            os.setsid()  # out of reach of the signal that ends DVC's process group
            os.closerange(0, 256)  # or whoever reads DVC's output would wait for this process
            with suppress(ProcessLookupError):
                while True:
                    os.kill(dvc, 0)
                    time.sleep(0.05)
            _remove_damaged(root)
        finally:
            os._exit(0)


def _remove_damaged(root: Path) -> None:
    stages, in_use = root / "dvc.lock", root / ".dvc/tmp/rwlock"
    if stages.exists() and is_cut_short(stages.read_bytes()):
        stages.unlink()
    if not in_use.read_bytes():
        in_use.unlink()


def is_cut_short(lock: bytes) -> bool:
    """DVC can still read a dvc.lock that was cut just after a `key: value` line."""
    return not lock.endswith(b"\n") or lock.rstrip().endswith(b":")
