"""What runs inside the kernel before the first cell. It is sent as text, to any Python from 3.7.

It seeds whatever the notebook leaves unseeded, and after each cell reports the line of any error
and what the cell drew from random generators.
"""

from __future__ import annotations

import builtins
import random
import secrets
import sys
import time
import traceback
import zlib
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

PAYLOAD = "chalklab"


class Probe:
    def __init__(self, shell: Any, seed: int, replicating: bool) -> None:
        self.shell, self.replicating = shell, replicating
        self.entropy = random.Random(f"entropy {seed}")
        self.seeds_given: list[int] = []
        self.seed_generators(seed)
        self.states = global_states()
        self.seeds_given.clear()
        if replicating:  # only their numbers are read, and drawing takes most of the time
            formatter = shell.display_formatter
            formatter.active_types = [t for t in formatter.active_types if "image/" not in t]
            self.discount_imports()
        shell.events.register("post_run_cell", self.report)

    def seed_generators(self, seed: int) -> None:
        """No generator has a setting for its source of entropy, so both sources are replaced."""
        random.seed(seed)
        seed_as_given = random.Random.seed

        def seed_python(generator: Any, a: Any = None, version: int = 2) -> None:
            seed_as_given(generator, self.give_seed(128) if a is None else a, version)

        random.Random.seed = seed_python  # type: ignore[assignment,method-assign]
        random.seed = seed_python.__get__(random.seed.__self__)  # type: ignore[attr-defined]
        secrets.randbits = self.give_seed  # type: ignore[assignment]  # NumPy's, once imported
        if self.replicating or "numpy" in sys.modules:
            try:
                import numpy.random.bit_generator as numpy_seeds
            except ImportError:
                return
            numpy_seeds.randbits = self.give_seed  # type: ignore[attr-defined]
            sys.modules["numpy.random"].seed(seed)

    def give_seed(self, bits: int) -> int:
        seed = self.entropy.getrandbits(bits)
        # RandomState(0) draws a seed too, and then discards it.
        if "RandomState" not in sys._getframe(1).f_code.co_names:
            self.seeds_given.append(seed)
        return seed

    def discount_imports(self) -> None:
        """SciPy and scikit-learn draw as they load, which would make seeded code look random."""
        import_as_given = builtins.__import__

        def importing(name: str, globals: Any = None, *args: Any, **named: Any) -> Any:
            if globals is not self.shell.user_ns:
                return import_as_given(name, globals, *args, **named)
            seeds, before = len(self.seeds_given), global_states()
            module = import_as_given(name, globals, *args, **named)
            if "-packages" in str(getattr(module, "__file__", "")):  # and not the user's own
                del self.seeds_given[seeds:]
                states = zip(self.states, before, global_states())  # noqa: B905
                self.states = [now if old == kept else kept for kept, old, now in states]
            return module

        builtins.__import__ = importing

    def report(self, result: Any) -> None:
        """A cell used chance if its `draws` differ from one replication to the next."""
        report: dict[str, Any] = {"source": PAYLOAD}
        if self.replicating:
            states = global_states()
            moved = [now for before, now in zip(self.states, states) if now != before]  # noqa: B905
            report["draws"] = zlib.crc32(repr(moved + self.seeds_given).encode())
            self.states = states
        self.seeds_given.clear()
        if result and result.error_in_exec:
            frames = traceback.extract_tb(result.error_in_exec.__traceback__)
            report["line"] = frames[1].lineno if len(frames) > 1 else 1  # after IPython's own
        self.shell.payload_manager.write_payload(report)


def hasten_clocks() -> None:
    """Make the clocks jump whenever the user's code reads one, so that rounded timings differ."""
    readings, copy = count(1), Path.cwd().parent  # shared modules may lie in the folder above

    def hastened(clock: Callable[[], float]) -> Callable[[], float]:
        def read() -> float:
            caller = sys._getframe(1).f_globals
            in_copy = copy in Path(caller.get("__file__") or "/").absolute().parents
            module = str(caller.get("__name__"))  # scikit-learn's fit_time is shown as a result
            if in_copy or module == "__main__" or module.startswith("sklearn.model_selection"):
                reading = next(readings)
                return clock() + 1.37 * reading + reading**2 % 7 / 5  # unevenly, for deviations
            return clock()

        return read

    for name in ("time", "perf_counter", "process_time", "monotonic"):
        setattr(time, name, hastened(getattr(time, name)))


def global_states() -> list[Any]:
    states: list[Any] = [random.getstate()]
    if "numpy.random" in sys.modules:
        name, key, *rest = sys.modules["numpy.random"].get_state()
        states.append((name, bytes(key), rest) if name == "MT19937" else None)
    return states
