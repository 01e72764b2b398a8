"""`chalklab fetch`"""

from chalklab.data.fetch import fetch
from chalklab.pipeline.project import Project


def main(names: list[str]) -> None:
    print(*fetch(Project.find().raw, names), sep="\n")
