"""`chalklab compare`"""

import os
from pathlib import Path
from typing import Any

from chalklab.errors import SettingError
from chalklab.pipeline.compare import compare
from chalklab.pipeline.comparison_result import REPORT
from chalklab.pipeline.output_folder import check_folder
from chalklab.pipeline.project import Project
from chalklab.tracking.publishing import publish


def main(path: Path, out: Path, test: Path | None, **options: Any) -> None:
    check_folder(out)
    if any(out.resolve().is_relative_to(each.resolve()) for each in filter(None, (path, test))):
        raise SettingError("out", "is inside the data, where it would pass for a class next time")
    result = compare(path, test=test, **options)
    result.save(out)
    print(result, f"\nThe report is {out / REPORT}", sep="\n")
    project = Project.around(Path.cwd())
    if project or os.environ.get("MLFLOW_TRACKING_URI"):
        publish([result.record(out)], project.root if project else None)
