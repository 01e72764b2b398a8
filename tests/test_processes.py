import os
import subprocess
import sys

import psutil

from chalklab.processes import process_family

SLEEP = [sys.executable, "-c", "import time; time.sleep(60)"]
LEAVES_A_DAEMON = f"""
import subprocess as s
print(s.Popen({SLEEP}, start_new_session=True, stdout=s.DEVNULL).pid)
"""


def test_an_orphan_of_the_family_ends_and_no_other_process_does():
    with subprocess.Popen(SLEEP) as stranger:
        with process_family() as family:
            command = [sys.executable, "-c", LEAVES_A_DAEMON]
            pid = subprocess.check_output(command, env=os.environ | family.environment)
            orphan = psutil.Process(int(pid))
        spared = stranger.poll() is None
        stranger.kill()
    assert spared
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
