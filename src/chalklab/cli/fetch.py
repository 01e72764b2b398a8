"""`chalklab fetch`"""

from chalklab.data.fetch import fetch
from chalklab.pipeline.lectures import builtins, downloads
from chalklab.pipeline.project import Project


def main(names: list[str]) -> None:
    project = Project.find()
    originals = downloads(project, everything=bool(names))
    by_dataset = {name: each.original or "" for name, each in builtins(project).items()}
    names = [by_dataset.get(name, "").partition(".")[0] or name for name in names]
    lines = fetch(project.raw, names, originals=originals)
    print(*lines or ["No dataset of this project has an original to download."], sep="\n")
