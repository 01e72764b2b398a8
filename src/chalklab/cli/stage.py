"""`chalklab stage`: one stage of the pipeline, as dvc.yaml calls it."""

from contextlib import nullcontext
from importlib import import_module

from chalklab.pipeline.fingerprints.loose_files import noting_outputs
from chalklab.pipeline.project import Project


def main(stage: str, **item: str) -> None:
    module = import_module(f"chalklab.pipeline.stages.{stage}")
    project = Project.find()
    with noting_outputs(project) if item else nullcontext():  # only these run the user's code
        module.main(project, *item.values())
