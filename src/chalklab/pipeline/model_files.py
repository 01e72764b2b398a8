"""The models that a comparison may try: the package's conf/model/, and a project's own."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from pandas.api.types import is_list_like
from sklearn.pipeline import Pipeline

from chalklab.errors import SettingError, naming, suggestion
from chalklab.evaluation.comparison.candidates import DEFAULT, entry_of
from chalklab.evaluation.estimators import COMPARE, READY, build, is_estimator
from chalklab.evaluation.settings import BASELINE
from chalklab.pipeline.config_files import config_errors, read_yaml, resolved
from chalklab.pipeline.project import TEMPLATE, Project


def split_models(models: Any) -> tuple[list[str], dict[str, Any]]:
    """Return a name for each of `models=`, and the estimator objects among them by those names."""
    if is_estimator(models) or not is_list_like(models):
        models = [] if models is None else [models]
    pairs = models.items() if isinstance(models, Mapping) else [(None, each) for each in models]
    names, estimators = [], {}
    for name, model in pairs:
        if isinstance(model, str) and name is None:
            names.append(model)
            continue
        if isinstance(model, type) or not is_estimator(model):
            wanted = "a name, or a scikit-learn estimator such as `Ridge(alpha=2)`"
            raise SettingError("models", f"has {model!r}, which is not {wanted}")
        if name is None:
            stem = type(model[-1] if isinstance(model, Pipeline) else model).__name__
            numbered = (stem if at == 1 else f"{stem}_{at}" for at in count(1))
            name = next(each for each in numbered if each not in estimators)
        if not str(name).replace("-", "_").isidentifier():
            raise SettingError("models", f"has the name {name!r}: use letters, digits, _ and -")
        names.append(name)
        estimators[name] = model
    return names, estimators


def model_configs(
    project: Project | None, asked: Sequence[str], seed: int, estimators: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Return the configs that `--models` asks for, by file name, or else the default ones.

    One of the `estimators` takes the place of any file of its name.
    """
    packaged = _read_group(TEMPLATE / "conf")
    files = dict(packaged)
    for name, config in (_read_group(project.conf) if project else {}).items():
        ours = files.get(name, {})
        # A copy of our file that says nothing of comparisons is compared as ours is.
        same = COMPARE in ours and ours["_target_"] == config.get("_target_")
        files[name] = {COMPARE: ours[COMPARE]} | config if same else config

    configs, names = {}, {}
    for file, config in files.items():
        section = config.get(COMPARE)
        given = section if isinstance(section, dict) else {}
        names[file] = str(given.get("name") or file)
        is_default = given.get(DEFAULT, True) and (DEFAULT in asked or not asked)
        if {file, names[file]} & estimators.keys():
            continue
        if is_default or file in asked or names[file] in asked:
            with naming(f"conf/model/{file}.yaml: "):
                configs[file] = resolved({"model": config, "seed": seed})["model"]
                if config != packaged.get(file):  # checking is slow, and ours are sound
                    entry_of(configs[file])
    configs |= {name: {READY: model} for name, model in estimators.items()}
    known = sorted({*names, *names.values(), *estimators, DEFAULT, BASELINE})
    return configs | {name: _imported(name, known) for name in asked if name not in known}


def _imported(path: str, known: list[str]) -> dict[str, Any]:
    if "." not in path:
        raise SettingError("models", f"has {path!r}, which is no model. {suggestion(path, known)}")
    try:
        build({"_target_": path}, 0)
    except SettingError as error:
        problem = str(error).removeprefix("_target_ ")
        raise SettingError("models", f"has {path!r}: {problem}") from None
    return {"_target_": path}


def _read_group(conf: Path) -> dict[str, Any]:
    files = {path.stem: read_yaml(path) for path in sorted(conf.glob("model/*.yaml"))}
    for name in [name for name, config in files.items() if "defaults" in config]:
        with config_errors(), initialize_config_dir(str(conf), version_base="1.3"):
            composed: Any = OmegaConf.to_container(compose(f"model/{name}"))
        files[name] = composed["model"]
    return files
