"""`chalklab upgrade`: bring a project's files up to this release."""

from chalklab.pipeline.project import Project
from chalklab.pipeline.template.upgrade import upgrade_project


def main() -> None:
    closing = "The project is up to date."
    for change in upgrade_project(Project.find()):
        print(change)
        closing = "Upgraded. Run `dvc repro`, then commit the changes."
    print(closing)
