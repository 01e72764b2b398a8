"""Choosing the kernel that runs a notebook, and what it is asked to do."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager, NoSuchKernel

from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.notebooks.reading import Notebook


class KernelStartError(ChalklabError):
    pass


@dataclass(frozen=True)
class Execution:
    sources: list[str]
    kernel: KernelSpec
    seed: int
    timeout: float
    replicating: bool = False
    hastened: bool = False  # with clocks that jump
    parameters: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # after which cell
    environment: Mapping[str, str] = field(default_factory=dict)


def named_kernel(name: str) -> KernelSpec:
    """Return the kernel of a Jupyter name, of a Python program, or of an environment's folder."""
    if spec := _installed(name):
        return spec
    place = Path(name).expanduser()
    inside = [place / each for each in ("bin/python", "Scripts/python.exe", "python.exe")]
    for candidate in [*inside, place]:
        if program := shutil.which(str(candidate)):
            return _python_kernel(Path(program).absolute())  # resolving would leave the environment
    hint = suggestion(name, sorted(KernelSpecManager().find_kernel_specs()))
    raise SettingError("kernel", f"{name} is neither a kernel nor a Python environment. {hint}")


def own_kernel(notebook: Notebook) -> KernelSpec:
    """Return the kernel that a notebook names or, for Python, Chalklab's if that is missing."""
    stored, about = (_section(notebook, key) for key in ("kernelspec", "language_info"))
    name = str(stored.get("name", ""))
    if spec := _installed(name):
        return spec
    language = str(stored.get("language") or about.get("name") or "python")
    if "python" not in language.lower():
        raise ChalklabError(f"Its {language} kernel {name!r} is not installed. Try --kernel.")
    return _python_kernel(Path(sys.executable))


def _section(notebook: Notebook, key: str) -> dict[str, object]:
    found = notebook["metadata"].get(key)
    return found if isinstance(found, dict) else {}


def _installed(name: str) -> KernelSpec | None:
    if not name or Path(name).name != name:
        return None
    try:
        return KernelSpecManager().get_kernel_spec(name)
    except NoSuchKernel:
        return None


def _python_kernel(program: Path) -> KernelSpec:
    path = os.pathsep.join([str(program.parent).replace("$", "$$"), "${PATH}"])  # for `!python`
    command = [str(program), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    return KernelSpec(argv=command, language="python", env={"PATH": path})
