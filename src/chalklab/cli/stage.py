"""`chalklab stage`: one stage of the pipeline, as dvc.yaml calls it."""

from importlib import import_module

from chalklab.pipeline.project import Project


def main(stage: str, **item: str) -> None:
    module = import_module(f"chalklab.pipeline.stages.{stage}")
    module.main(Project.find(), *item.values())
