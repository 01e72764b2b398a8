"""A project's datasets: by their source, or by the name of their file in conf/data/."""

import os
from pathlib import Path

from chalklab.data.dataset import Dataset
from chalklab.data.loading import load_builtin, read_dataset
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError, naming, suggestion
from chalklab.evaluation.settings import DataSettings
from chalklab.pipeline.config_files import read_yaml, resolved
from chalklab.pipeline.lectures import builtin_of
from chalklab.pipeline.project import PROJECT_VARIABLE, TEMPLATE, Project
from chalklab.schemas import structured


def load_dataset(name: str, seed: int | None = None) -> Dataset:
    """Return one of the project's datasets or one of the lectures', with its rows as `.table`.

    Its `.origin` says whether it is an original or a stand-in. `seed` is by default the project's.
    """
    return dataset_in(
        Project.around(Path(os.environ.get(PROJECT_VARIABLE, Path.cwd()))), name, seed
    )


def dataset_in(project: Project | None, name: str, seed: int | None) -> Dataset:
    homes = [Project(TEMPLATE), *filter(None, [project])]
    files = {path.stem: path for home in homes for path in sorted(home.conf.glob("data/*.yaml"))}
    if name not in files:
        raise ChalklabError(f"There is no dataset {name!r}. {suggestion(name, sorted(files))}")
    if seed is None:
        seed = read_yaml(homes[-1].root / "params.yaml").get("seed", 0)
    with naming(f"conf/data/{name}.yaml: "):
        config = resolved({"data": read_yaml(files[name]), "seed": seed})
        data = structured(DataSettings, config["data"])
    return load_source(homes[-1], data.source, data.target, seed)


def load_source(project: Project, source: Source, target: str | None, seed: int) -> Dataset:
    if builtin := builtin_of(project, source.builtin):
        return load_builtin(builtin, source, target, project.raw, seed)
    return read_dataset(project.raw / str(source.path), source, target)
