"""Read one dataset, or make its embedded form, and store it as Parquet."""

from chalklab.data.sources import Source
from chalklab.errors import ChalklabError
from chalklab.files import read_json
from chalklab.pipeline.datasets import load_source
from chalklab.pipeline.project import Project


def main(project: Project, name: str) -> None:
    config = read_json(project.config / "data" / f"{name}.json")
    source = Source(**config["source"])
    if source.path and not (project.raw / source.path).exists() and project.dataset(name).exists():
        path = f"data/raw/{source.path}"
        raise ChalklabError(
            f"{path} is missing. Put it there, or have its owner share it: `dvc add {path}`, "
            "a commit and `dvc push`."
        )
    dataset = load_source(project, source, config["target"], config["seed"])
    dataset.save(project.dataset(name))
    print(f"{name}: {len(dataset.table):,} rows ({dataset.origin})", *dataset.notes, sep="\n  ")
