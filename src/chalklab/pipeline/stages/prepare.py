"""Read one dataset, or make its embedded form, and store it as Parquet."""

from chalklab.data.loading import load_dataset
from chalklab.data.sources import Source
from chalklab.files import read_json
from chalklab.pipeline.project import Project


def main(project: Project, name: str) -> None:
    config = read_json(project.config / "data" / f"{name}.json")
    dataset = load_dataset(
        Source(**config["source"]), config["target"], project.raw, config["seed"]
    )
    dataset.save(project.dataset(name))
    print(f"{name}: {len(dataset.table):,} rows ({dataset.origin})", *dataset.notes, sep="\n  ")
