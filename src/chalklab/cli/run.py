"""`chalklab run`"""

from collections.abc import Sequence

from chalklab.pipeline.fingerprints.loose_files import noting_outputs
from chalklab.pipeline.project import Project
from chalklab.tracking.background import publisher


def main(arguments: Sequence[str]) -> None:
    project = Project.find()
    with publisher(project.root) as publish, noting_outputs(project):
        from chalklab.pipeline.sweeps.command import run  # scikit-learn loads while MLflow does

        run(project, arguments, publish)
