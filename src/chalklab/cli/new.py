"""`chalklab new`: one more lecture."""

from pathlib import Path

from chalklab.pipeline.project import Project
from chalklab.pipeline.template import require_current
from chalklab.pipeline.template.new_lecture import add_lecture, add_notebooks
from chalklab.pipeline.template.notebook_import import import_notebooks


def main(name: str, notebook: Path | None = None) -> None:
    require_current(project := Project.find())
    if notebook:
        add_notebooks(project, plan := import_notebooks({name: notebook}))
        print(*plan.summary(), sep="\n")
    else:
        for path in add_lecture(project, name):
            print(f"Wrote {path.relative_to(project.root).as_posix()}")
    print("Added it to conf/pipeline.yaml. Run `dvc repro`, and open reports/index.html.")
