"""`chalklab compare`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from chalklab.errors import SettingError
from chalklab.pipeline.compare import compare
from chalklab.pipeline.comparison_result import REPORT
from chalklab.pipeline.fingerprints.loose_files import noting_outputs
from chalklab.pipeline.output_folder import check_folder
from chalklab.pipeline.project import Project
from chalklab.tracking.background import publisher


def main(path: Path, out: Path, test: Path | None, **options: Any) -> None:
    check_folder(out)
    if any(out.resolve().is_relative_to(each.resolve()) for each in filter(None, (path, test))):
        raise SettingError("out", "is inside the data, where the next run would read it as a class")
    project = Project.around(Path.cwd())
    with publisher(project.root if project else None) as publish:
        with noting_outputs(project, out) if project else nullcontext():
            result = compare(path, test=test, **options)
            result.save(out)
        print(result, f"\nThe report is {out / REPORT}", sep="\n")
        publish([result.record(out)])
