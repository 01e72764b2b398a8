"""What marking a class leaves: grades.csv, and a page of feedback for each submission."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from chalklab.book.grading.archives import portable_name
from chalklab.book.grading.mark import Mark
from chalklab.data.writing import write_csv
from chalklab.files import write_bytes
from chalklab.report.pages import render
from chalklab.spelling import unique_name

GRADES, FEEDBACK = "grades.csv", "feedback"


def write_results(marks: Mapping[str, Mark], folder: Path) -> None:
    rows = [(name, mark.status, mark.points, mark.reason) for name, mark in marks.items()]
    table = pd.DataFrame(rows, columns=["submission", "status", "points", "reason"], dtype=object)
    write_csv(table, folder / GRADES)
    taken: set[str] = set()
    for name, mark in marks.items():
        page = unique_name(portable_name(name).lstrip("."), taken)
        text = render("feedback.html", name=name, mark=mark)
        write_bytes(folder / FEEDBACK / f"{page}.html", text.encode(errors="backslashreplace"))
