"""Two runs of the pipeline from nothing, under unlike conditions, compared byte for byte."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from chalklab.errors import ChalklabError
from chalklab.files import digest_path, files_below, write_text
from chalklab.pipeline.fingerprints.loose_files import loose_entries
from chalklab.pipeline.project import Project

INPUTS = [
    "conf",
    "data",
    "lectures",
    "dvc.yaml",
    "params.yaml",
    "requirements.lock",
    ".dvcignore",
]
DVC_CONFIG = "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
CONDITIONS = {
    "first": {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "1", "LC_ALL": "C", "TZ": "UTC"},
    "the second": {
        "OMP_NUM_THREADS": "4",
        "PYTHONHASHSEED": "2",
        "LC_ALL": "C.UTF-8",
        "TZ": "Pacific/Chatham",
    },
}
ODD_MATPLOTLIBRC = "font.size: 19\nlines.linewidth: 5\nsavefig.dpi: 40\naxes.grid: True\n"


def run_twice(project: Project) -> dict[str, bool]:
    """Tell, for each file that either run makes, whether both gave it the same bytes."""
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folders = [Path(scratch, name) for name in CONDITIONS]
        write_text(folders[1] / "matplotlibrc", ODD_MATPLOTLIBRC)
        first, second = pool.map(_run, [project] * 2, folders, CONDITIONS.values())
    return {name: first.get(name) == second.get(name) for name in sorted(first | second)}


def _run(project: Project, folder: Path, conditions: dict[str, str]) -> dict[str, str]:
    """Build everything up to the book in a fresh copy, and return each file's hash."""
    write_text(folder / ".dvc" / "config", DVC_CONFIG)
    for name in [*INPUTS, *(each.name for each in loose_entries(project))]:
        if (source := project.root / name).is_dir():
            shutil.copytree(source, folder / name, copy_function=shutil.copyfile)
        elif source.exists():
            shutil.copyfile(source, folder / name)
    environment = {key: value for key, value in os.environ.items() if not key.startswith("DVC_")}
    for variable, first in (
        ("PATH", [Path(sys.executable).parent]),
        ("PYTHONPATH", project.code_folders),
    ):
        environment[variable] = os.pathsep.join(
            filter(None, [*map(str, first), os.environ.get(variable)])
        )
    environment |= conditions | {"DVC_SITE_CACHE_DIR": str(folder / ".dvc" / "site")}
    command = [sys.executable, "-m", "dvc", "repro", "--force", "--no-commit", "book"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[-2:])
        raise ChalklabError(f"The pipeline failed: {complaint.removeprefix('chalklab: error: ')}")
    made = [f"{top}/{name}" for top in ("build", "reports") for name in files_below(folder / top)]
    return {name: digest_path(folder / name) for name in made}
