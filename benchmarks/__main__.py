"""Print the benchmark tables as Markdown: `python -m benchmarks [TOPIC ...] [-k WORDS]`."""

import argparse
import sys
from importlib import import_module

from benchmarks.harness import (
    MEGABYTE,
    WORKING_BLOCK,
    Case,
    Growth,
    best_peer_time,
    best_time,
    peak_bytes,
)

TOPICS = [
    "classifiers",
    "neighbours",
    "text",
    "statistics",
    "tables",
    "compare",
    "interfaces",
    "predicting",
    "intervals",
    "count_intervals",
    "pipeline",
    "notebooks",
    "grading",
    "growth",
    "verdicts",
]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def report_case(case: Case) -> bool:
    """Print one row, and return whether the two answers agree."""
    ours, our_answer = best_time(case.ours)
    theirs, their_answer = best_peer_time(case.theirs)
    agreed = case.agree(our_answer, their_answer)
    speedup = theirs / ours
    target = memory = ""
    if case.target is not None:
        target = f"{case.target:g}×" + (" **missed**" if speedup < case.target else "")
    if case.input_bytes >= MEGABYTE:
        sizes = case.input_bytes, peak_bytes(case.ours), peak_bytes(case.theirs)
        memory = " / ".join(f"{size / MEGABYTE:.0f}" for size in sizes)
        memory += " **missed**" * (sizes[1] > 3 * case.input_bytes + WORKING_BLOCK)
    verdict = f"{speedup:.{1 if speedup >= 1 else 2}f}×" if agreed else "**answers differ**"
    row(case.work, case.peer, duration(ours), verdict, target, memory)
    return agreed


def report_growth(growth: Growth) -> None:
    small, large = (best_time(growth.prepare(growth.rows * times))[0] for times in (1, 10))
    row(growth.work, f"{growth.rows:,}", f"{large / small:.1f}×", growth.needs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("topics", nargs="*", help=f"any of: {', '.join(TOPICS)}")
    parser.add_argument("-k", default="", help="only work whose description holds these words")
    arguments = parser.parse_args()
    agreed: list[bool] = []
    for topic in arguments.topics or TOPICS:
        module = import_module(f"benchmarks.{topic}")
        print(f"\n### {topic.capitalize()}")
        if hasattr(module, "cases"):
            header("Work", "Peer", "Ours", "Speed-up", "Target", "MB: input / ours / peer")
            agreed += [report_case(case) for case in module.cases() if arguments.k in case.work]
        if hasattr(module, "growths"):
            header("Work", "Rows", "Time at 10× the rows", "The method needs")
            for growth in module.growths():
                if arguments.k in growth.work:
                    report_growth(growth)
        if hasattr(module, "table"):
            columns, rows = module.table()
            header(*columns)
            for cells in rows:
                row(*cells)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
