"""From conf/, params.yaml and overrides to the checked settings of a run.

Later layers win: the data and model files, the experiment, params.yaml, a variant, and last the
command line.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from hydra import compose
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException

from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project
from chalklab.rules import enforce, whole
from chalklab.runs.building import build, defaults_of
from chalklab.runs.settings import ENCODER_OF, DataSettings, RunSettings, Validation

Schema = TypeVar("Schema")
NO_EXPERIMENT = "custom"
SECTIONS = ["seed", "data", "model", "text", "validation", "variant", "variants"]


@dataclass
class SweeperConfig:
    _target_: str = "hydra_plugins.chalklab_sweeper.ChalklabSweeper"
    params: dict[str, str] | None = None
    max_jobs: int = 8  # the points are dealt out among this many of the launcher's jobs


class Composer:
    """Composes runs. Hydra must be initialised on the project's conf/ before `settings`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._composed: dict[tuple[tuple[str, str], ...], Any] = {}
        params = read_yaml(project.root / "params.yaml")
        self.seed = params.pop("seed", 0)
        experiments = self.options("experiment")
        for name in params.keys() - experiments:
            hint = suggestion(str(name), [*experiments, "seed"])
            raise ChalklabError(f"params.yaml: {name} is not an experiment. {hint}")
        store = ConfigStore.instance()
        store.store("chalklab", SweeperConfig, group="hydra/sweeper")
        for name in experiments:
            section = params.get(name) or {}
            if not isinstance(section, dict):
                raise ChalklabError(f"params.yaml: {name} must hold settings, such as `model:`")
            for key in sorted(flatten(section).keys() & self.set_by(name)):
                raise ChalklabError(
                    f"{name}.{key} is set in both params.yaml and conf/experiment/{name}.yaml. "
                    "Keep one."
                )
            store.store(name, {"seed": self.seed} | section, group="params", package="_global_")

    def options(self, group: str) -> list[str]:
        return sorted(path.stem for path in (self.project.conf / group).glob("*.yaml"))

    def set_by(self, experiment: str) -> set[str]:
        """Return the keys that an experiment's own file sets."""
        path = self.project.conf / "experiment" / f"{experiment}.yaml"
        if b"@package _global_" not in path.read_bytes():  # Hydra's own complaint is obscure
            raise ChalklabError(f"{path.name} must begin with the line `# @package _global_`.")
        return set(flatten(read_yaml(path)))

    def variants(self, experiment: str) -> list[str]:
        return list(self._compose(experiment=experiment)[0].get("variants") or {})

    def data(self, name: str) -> DataSettings:
        """Return a dataset's settings as its own file gives them."""
        self._require("data", name)
        with naming(f"conf/data/{name}.yaml: "):
            return structured(DataSettings, self._group("data", name))

    def settings(self, overrides: Mapping[str, Any]) -> tuple[RunSettings, Validation]:
        """Return the settings for overrides such as `{"experiment": "x", "model.k": 3}`."""
        values = dict(overrides)
        experiment = str(values.pop("experiment", NO_EXPERIMENT))
        config, chosen = deepcopy(self._compose(experiment=experiment))
        variant = values.pop("variant", config.pop("variant", None))
        if variant is not None:
            _require_among("variant", str(variant), self.variants(experiment))
            _apply(config, flatten(config["variants"][variant] or {}))
        for group in ("data", "model"):
            name = values.pop(group, chosen[group])
            if name is None:
                raise SettingError(group, "is not chosen. Name an experiment, or data= and model=.")
            if name != chosen[group]:  # the experiment's settings were for its own choice
                config[group], chosen[group] = self._group(group, str(name)), str(name)
        _apply(config, values)
        return _checked(config, experiment, variant, chosen)

    def _require(self, group: str, name: str) -> None:
        _require_among(group, name, self.options(group))

    def _group(self, group: str, name: str) -> Any:
        return deepcopy(self._compose(**{group: name})[0].get(group) or {})

    def _compose(self, **choices: str) -> Any:
        """Return a composed config and its choice for each group. Composing is slow: do it once."""
        key = tuple(choices.items())
        if key not in self._composed:
            for group, name in key:
                self._require(group, name)
            with config_errors():
                overrides = [f"{group}={name}" for group, name in key]
                config = compose("config", overrides, return_hydra_config=True)
                chosen = {group: config.hydra.runtime.choices[group] for group in ("data", "model")}
                ours = OmegaConf.masked_copy(config, [str(k) for k in config if k != "hydra"])
                self._composed[key] = OmegaConf.to_container(ours, resolve=True), chosen
        return self._composed[key]


def _checked(
    config: dict[str, Any], experiment: str, variant: str | None, chosen: dict[str, str]
) -> tuple[RunSettings, Validation]:
    for key, section in config.items():
        if key not in SECTIONS:
            raise SettingError(key, f"is not a setting. {suggestion(key, SECTIONS)}")
        if key != "seed" and not isinstance(section, dict):
            raise SettingError(key, f"must hold settings, not {section!r}")
    with naming("data."):
        data = structured(DataSettings, config["data"])
    with naming("validation."):
        validation = structured(Validation, config["validation"])
    with naming("model."):
        model = _constructor_arguments(config["model"])
    with naming("text."):
        text = _constructor_arguments({"_target_": ENCODER_OF["corpus"], **config["text"]})
    del text["_target_"]
    if data.kind != "corpus":
        text = {}
    seed = config["seed"]
    settings = RunSettings(
        experiment, variant, seed, chosen["data"], data, chosen["model"], model, text
    )
    enforce(settings, {"seed": whole(0)})
    return settings, validation


def _constructor_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """Check an estimator's settings by making it, and spell out the defaults that JSON can hold."""
    build(given, seed=0)
    defaults = defaults_of(given["_target_"]).items()
    simple = {key: value for key, value in defaults if isinstance(value, str | int | float | None)}
    return {"_target_": given["_target_"]} | simple | given


def structured(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    """Check values against a dataclass's keys, types and rules."""
    try:
        settings: Any = OmegaConf.to_object(_merged(schema, values))
    except OmegaConfBaseException as error:
        problem = f"has the wrong type: {str(error).splitlines()[0]}"
        if isinstance(error, ConfigKeyError) and is_dataclass(error.object_type):
            known = [each.name for each in fields(error.object_type)]
            problem = f"is not a setting. {suggestion(str(error.key), known)}"
        raise SettingError(error.full_key or _culprit(schema, values), problem) from None
    settings.check_settings()
    return settings


def _merged(schema: type, values: Mapping[str, Any]) -> Any:
    return OmegaConf.merge(OmegaConf.structured(schema), literal(values))


def literal(value: Any) -> Any:
    """Keep `${` in a column's name from being read as an interpolation."""
    if isinstance(value, Mapping):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _culprit(schema: type, values: Mapping[str, Any]) -> str:
    """Find the key at fault where OmegaConf names none, as for a number in place of a list."""
    for key, value in values.items():
        try:
            _merged(schema, {key: value})
        except OmegaConfBaseException:
            return key
    return ""


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Turn `{"model": {"k": 3}}` into `{"model.k": 3}`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def nest(values: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    _apply(tree, values)
    return tree


def _apply(tree: dict[str, Any], values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        *parents, last = key.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise SettingError(key, f"is not a setting: {parent} has no parts")
        branch[last] = value


def _require_among(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        hint = suggestion(name, known) if known else "There are none."
        raise SettingError(key, f"cannot be {name!r}. {hint}")


def read_layout(project: Project) -> Layout:
    with naming("conf/pipeline.yaml: "):
        return structured(Layout, read_yaml(project.conf / "pipeline.yaml"))


def read_yaml(path: Path, *, resolve: bool = False) -> dict[Any, Any]:
    with config_errors(f"{path.name}: "):
        content = OmegaConf.to_container(OmegaConf.load(path), resolve=resolve)
    if not isinstance(content, dict):
        raise ChalklabError(f"{path.name} must hold keys and values.")
    return content


@contextmanager
def naming(prefix: str) -> Iterator[None]:
    """Give a refused setting its full name."""
    try:
        yield
    except SettingError as error:
        raise SettingError(prefix + error.key, error.problem) from None


@contextmanager
def config_errors(prefix: str = "") -> Iterator[None]:
    """Put Hydra's, OmegaConf's and YAML's complaints on one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        text = str(error) or str(error.__cause__)
        text = re.split(r"\n\s*(?:Config search path|See http|full_key)", text)[0]
        raise ChalklabError(prefix + " ".join(text.split())) from None
