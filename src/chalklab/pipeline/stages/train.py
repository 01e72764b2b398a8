"""Fit one experiment and its variants."""

from chalklab.data.dataset import Dataset
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import RunSettings
from chalklab.files import digest_path, read_json, replacing, write_json
from chalklab.pipeline.project import Project


def main(project: Project, experiment: str) -> None:
    config = read_json(project.config / "experiments" / f"{experiment}.json")
    runs = [RunSettings.from_plain(run) for run in config["runs"]]
    data_path = project.dataset(runs[0].data_name)
    dataset = Dataset.load(data_path)
    project.evaluated(experiment).unlink(missing_ok=True)
    with replacing(project.models(config["chapter"], experiment)) as folder:
        for settings in runs:
            if unsaved := Run.fit(settings, dataset).save(folder / f"{settings.name}.chalk"):
                print(f"{settings.name}: {unsaved}")
        # Other rows or other code can give the same model file, and yet other scores.
        write_json(folder / "trained.json", config | {"data_digest": digest_path(data_path)})
