"""`chalklab check`"""

import signal
import sys
from pathlib import Path
from typing import Any

from chalklab.pipeline.notebook_check import REPORT, check
from chalklab.pipeline.output_folder import check_folder


def main(paths: list[Path], out: Path | None, **options: Any) -> int:
    # As after Ctrl-C, the kernels are ended and the scratch copies removed.
    for name in {"SIGTERM", "SIGHUP", "SIGBREAK"}.intersection(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    if out:
        check_folder(out)
    try:
        result = check(*paths, progress=_show_progress, **options)
    finally:
        _show("")
    try:
        if out:
            result.save(out)
    finally:
        print(result)
    if out:
        print(f"The report is {out / REPORT}")
    elif not result.passed:
        print("With --out FOLDER, a report shows each difference in its place.")
    return 0 if result.passed else 1


def _show_progress(done: int, total: int) -> None:
    _show(f"Running: {done} of {total} done")


def _show(line: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{line:40}\r", end="", file=sys.stderr, flush=True)
