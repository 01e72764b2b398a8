"""`chalklab.load_dataset`: a dataset by the name of its file in conf/data/."""

from pathlib import Path

from chalklab.data import loading
from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError, naming, suggestion
from chalklab.evaluation.settings import DataSettings
from chalklab.pipeline.config_files import read_yaml, resolved
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.schemas import structured


def load_dataset(name: str, seed: int | None = None) -> Dataset:
    """Return one of the project's datasets or one of the lectures', with its rows as `.table`.

    Its `.origin` says whether it is an original or a stand-in. `seed` is by default the project's.
    """
    project = Project.around(Path.cwd())
    homes = [Project(TEMPLATE), *filter(None, [project])]
    files = {path.stem: path for home in homes for path in sorted(home.conf.glob("data/*.yaml"))}
    if name not in files:
        raise ChalklabError(f"There is no dataset {name!r}. {suggestion(name, sorted(files))}")
    if seed is None:
        seed = read_yaml(homes[-1].root / "params.yaml").get("seed", 0)
    with naming(f"conf/data/{name}.yaml: "):
        config = resolved({"data": read_yaml(files[name]), "seed": seed})
        data = structured(DataSettings, config["data"])
    return loading.load_dataset(data.source, data.target, homes[-1].raw, seed)
