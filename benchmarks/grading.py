"""Marking a class's notebooks, beside nbgrader's `autograde`.

Each notebook draws its data with matplotlib and answers the exercise `naive_bayes`, and every
third has a mistake. nbgrader checks three posteriors of one dataset, and Chalklab all eight cases.
`python -m benchmarks.grading 10` takes a class of 10 in place of 100.
"""

import csv
import sys
import tempfile
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.pipeline import seconds

TEXTBOOK = Path(__file__).parents[1] / "lectures/A/exercises/naive_bayes/textbook.py"
EXPLORATION = """\
import matplotlib.pyplot as plt
import numpy as np

y = np.repeat([0, 1], [8, 24])
X = np.random.default_rng(0).normal(y[:, None], size=(32, 2))
plt.scatter(*X.T, c=y)
plt.show()"""
TEST = """\
parts = [X[y == c] for c in (0, 1)]
joint = [
    len(p) * (np.exp(-((X[:3] - p.mean(0)) ** 2) / (2 * p.var(0))) / p.std(0)).prod(1)
    for p in parts
]
assert np.allclose(NaiveBayes().fit(X, y).predict_proba(X[:3]).T, joint / sum(joint))"""
SPEEDUP = 3


def write_notebook(path: Path, answer: str) -> None:
    def graded(source: str, name: str, **marking: object) -> object:
        common = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
        return new_code_cell(source, metadata={"nbgrader": common | marking | {"grade_id": name}})

    cells = [
        new_code_cell(EXPLORATION),
        graded(answer, "answer", solution=True),
        graded(TEST, "test", grade=True, locked=True, points=1),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def write_class(course: Path, students: int) -> None:
    """Lay the submissions out as nbgrader needs them."""
    right = TEXTBOOK.read_text("utf-8")
    wrong = right.replace("std(axis=0)", "std(axis=0, ddof=1)")
    write_notebook(course / "source/lab/lab.ipynb", right)
    for number in range(students):
        answer = f"# student {number}\n{right if number % 3 else wrong}"
        write_notebook(course / f"submitted/s{number}/lab/lab.ipynb", answer)


def passing(grades: Path, student: str, column: str, full_marks: str) -> set[str]:
    with grades.open(encoding="utf-8", newline="") as file:
        return {row[student] for row in csv.DictReader(file) if row[column] == full_marks}


def with_chalklab(course: Path) -> tuple[float, set[str]]:
    taken = seconds(course, "chalklab", "grade", "naive_bayes", "submitted", "--out", "marks")
    return taken, passing(course / "marks/grades.csv", "submission", "status", "passed")


def with_nbgrader(course: Path) -> tuple[float, set[str]]:
    seconds(course, "nbgrader", "generate_assignment", "lab", "--CourseDirectory.course_id=ml")
    taken = seconds(course, "nbgrader", "autograde", "lab", "--CourseDirectory.course_id=ml")
    seconds(course, "nbgrader", "export", "--CourseDirectory.course_id=ml")
    return taken, passing(course / "grades.csv", "student_id", "score", "1.0")


def table(students: int = 100) -> tuple[list[str], list[list[str]]]:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        write_class(small, students)
        write_class(large, 10 * students)
        ours, our_passes = with_chalklab(small)
        theirs, their_passes = with_nbgrader(small)
        tenfold, _ = with_chalklab(large)
    speedup = f"{theirs / ours:.1f}×" + (" **missed**" if theirs < SPEEDUP * ours else "")
    if our_passes != their_passes or not our_passes:
        speedup = "**marks differ**"
    return ["Notebooks", "Ours", "Against", "Ratio", "Target"], [
        [f"{students:,}", f"{ours:.1f} s", f"nbgrader, {theirs:.1f} s", speedup, f"{SPEEDUP}×"],
        [
            f"{10 * students:,}",
            f"{tenfold:.1f} s",
            f"Ours on {students:,}",
            f"{tenfold / ours:.1f} times as long",
            "About 10",
        ],
    ]


if __name__ == "__main__":
    for cells in table(*map(int, sys.argv[1:]))[1]:
        print(" | ".join(cells))
