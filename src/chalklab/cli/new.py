"""`chalklab new`"""

from chalklab.pipeline.project import Project
from chalklab.pipeline.template import require_current
from chalklab.pipeline.template.new_lecture import add_lecture


def main(name: str) -> None:
    require_current(project := Project.find())
    for path in add_lecture(project, name):
        print(f"Wrote {path.relative_to(project.root).as_posix()}")
    print("Added it to conf/pipeline.yaml. Run `dvc repro`, and open reports/index.html.")
