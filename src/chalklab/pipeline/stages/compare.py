"""Put one dataset through every suitable model, as `chalklab compare` does."""

from chalklab.data.dataset import Dataset
from chalklab.data.sources import Source
from chalklab.evaluation.comparison.settings import ComparisonSettings
from chalklab.files import digest_path, read_json, write_bytes
from chalklab.pipeline.compare import compare
from chalklab.pipeline.exports import export_comparison
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import METRICS, comparison_folder, comparison_record


def main(project: Project, name: str) -> None:
    settings = ComparisonSettings(**read_json(project.config / "comparisons" / f"{name}.json"))
    source = Source(**read_json(project.config / "data" / f"{name}.json")["source"])
    path = project.dataset(name)
    record = compare(
        Dataset.load(path),
        settings,
        comparison_folder(project, name),
        name=name,
        source=source.given() | {"digest": digest_path(path)},
    )
    # Later stages depend on build/results alone, so what they need goes there.
    saved = comparison_record(project, name)
    record.save(saved, project.root)
    write_bytes(saved.with_name(METRICS), record.artifacts[METRICS].read_bytes())
    export_comparison(project, name)
