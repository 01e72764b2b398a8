"""The set-up in docs/install.md and the Makefile.

The tests that need a package index run only with CHALKLAB_CLEAN_INSTALL=1.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PAGE = (CHECKOUT / "docs/install.md").read_text("utf-8")

needs_index = pytest.mark.skipif(
    not os.environ.get("CHALKLAB_CLEAN_INSTALL"), reason="needs CHALKLAB_CLEAN_INSTALL=1"
)


def pins_in(text):
    found = re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE)
    return {(re.sub("[_.]", "-", name.lower()), version) for name, version in found}


@pytest.mark.slow
@needs_index
def test_the_commands_without_make_work_in_a_zip_download(sandbox, tmp_path_factory):
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=CHECKOUT, text=True)
    for name in filter(None, tracked.split("\0")):
        (sandbox.root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, sandbox.root / name)
    programs = tmp_path_factory.mktemp("programs")
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    sandbox.environment["PATH"] = os.pathsep.join([str(programs), os.defpath])
    sandbox.environment.pop("PYTHONPATH", None)

    commands = re.findall(r"```sh\n(.*?)```", PAGE.partition("## Without make")[2], re.DOTALL)
    sandbox.run("sh", "-ec", "".join(commands))

    assert (sandbox.root / "reports/index.html").is_file()
    listing = sandbox.run(".venv/bin/python", "-m", "pip", "freeze", "--exclude-editable")
    installed = pins_in(listing)
    assert installed <= pins_in((CHECKOUT / "requirements.lock").read_text("utf-8"))
    assert not {name for name, _ in installed} & {"playwright", "mypy", "statsmodels"}


@pytest.mark.slow
@needs_index
def test_the_check_for_wheels_fails_on_a_pin_that_lacks_one(tmp_path):
    (tmp_path / "lock.txt").write_text("pykdtree==1.4.3\n")
    command = ["make", "wheels", "PLATFORMS=aarch64-apple-darwin", f"LOCK={tmp_path / 'lock.txt'}"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode != 0
    assert "no usable wheels" in done.stderr
