"""Put one dataset through every suitable model, as `chalklab compare` does."""

from chalklab.data.dataset import Dataset
from chalklab.data.sources import Source
from chalklab.evaluation.settings import ComparisonSettings
from chalklab.figures.theme import Theme
from chalklab.files import digest_path, read_json, write_bytes
from chalklab.pipeline.compare import compare_dataset
from chalklab.pipeline.comparison_result import REPORT
from chalklab.pipeline.config_files import load_settings
from chalklab.pipeline.exports import export_comparison
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import (
    METRICS,
    comparison_folder,
    comparison_record,
    comparison_report,
)


def main(project: Project, name: str) -> None:
    config = load_settings(project.config / "comparisons" / f"{name}.yaml")
    source = Source(**read_json(project.config / "data" / f"{name}.json")["source"])
    path, folder = project.dataset(name), comparison_folder(project, name)
    about = source.given() | {"digest": digest_path(path)}
    settings, theme = ComparisonSettings(**config["settings"]), Theme(**config["theme"])
    result = compare_dataset(Dataset.load(path), settings, config["models"], name, about, theme)
    result.save(folder)
    print(
        result,
        f"\nThe report is {(comparison_report(project, name) / REPORT).relative_to(project.root)}",
        sep="\n",
    )
    # Later stages depend on build/results alone, so what they need goes there.
    saved = comparison_record(project, name)
    result.record(folder).save(saved, project.root)
    write_bytes(saved.with_name(METRICS), (folder / METRICS).read_bytes())
    export_comparison(project, name)
