"""`chalklab verify`: show that the pipeline gives the same bytes every time."""

from chalklab.errors import ChalklabError
from chalklab.pipeline.project import Project
from chalklab.pipeline.verify import run_twice


def main() -> None:
    project = Project.find()
    print("Running the pipeline twice in temporary folders. The project is not touched.")
    is_same = run_twice(project)
    if differing := [name for name, same in is_same.items() if not same]:
        print(*(f"differs: {name}" for name in differing), sep="\n")
        raise ChalklabError(f"{len(differing)} of {len(is_same)} files differ.")
    print(f"All {len(is_same)} files are identical.")
