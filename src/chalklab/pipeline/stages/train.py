"""Fit one experiment and its variants."""

from chalklab.data.dataset import Dataset
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import RunSettings
from chalklab.files import digest_path, replacing
from chalklab.pipeline.config_files import load_settings, save_settings
from chalklab.pipeline.project import Project


def main(project: Project, experiment: str) -> None:
    config = load_settings(project.config / "experiments" / f"{experiment}.yaml")
    runs = [RunSettings.from_plain(run) for run in config["runs"]]
    data_path = project.dataset(runs[0].data_name)
    dataset = Dataset.load(data_path)
    with replacing(project.models(config["chapter"], experiment)) as folder:
        for settings in runs:
            if unsaved := Run.fit(settings, dataset).save(folder / f"{settings.name}.chalk"):
                print(f"{settings.name}: {unsaved}")
        # Other rows or other code can give the same model file, and yet other scores.
        save_settings(folder / "trained.yaml", config | {"data_digest": digest_path(data_path)})
