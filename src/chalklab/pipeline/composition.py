"""From conf/, params.yaml and overrides to the checked settings of a run.

Later layers win: the data and model files, the experiment, params.yaml, a variant, and last the
command line. Only then does `${…}` resolve.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hydra import compose
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from chalklab.errors import ChalklabError, SettingError, naming, suggestion
from chalklab.evaluation.estimators import COMPARE, INPUT, build, defaults_of
from chalklab.evaluation.inputs import INPUTS
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.settings import (
    GUARD_KEYS,
    SCORING_KEYS,
    SEED,
    ComparisonSettings,
    DataSettings,
    RunSettings,
    ValidationSettings,
)
from chalklab.figures.theme import Theme
from chalklab.pipeline.config_files import (
    REMOVED,
    config_errors,
    flatten,
    read_yaml,
    resolved,
    update,
)
from chalklab.pipeline.layout import Layout, params_key
from chalklab.pipeline.lectures import NOTEBOOK
from chalklab.pipeline.project import Project
from chalklab.rules import check, one_of
from chalklab.schemas import structured

VECTORIZER = "chalklab.models.TextVectorizer"
NO_EXPERIMENT = "custom"
SECTIONS = ["seed", "data", "model", "text", "validation", "variant", "variants"]


@dataclass
class SweeperConfig:
    _target_: str = "hydra_plugins.chalklab_sweeper.ChalklabSweeper"
    params: dict[str, str] | None = None
    max_jobs: int = 8  # the points are dealt out among this many of the launcher's jobs


ConfigStore.instance().store("chalklab", SweeperConfig, group="hydra/sweeper")


class Composer:
    """Composes runs. Hydra must be initialised on the project's conf/ before `settings`.

    `from_hydra` holds the results of `composed` that are known already.
    """

    def __init__(self, project: Project, from_hydra: Mapping[str, Any] | None = None) -> None:
        self.project = project
        self._from_hydra = from_hydra or {}
        self._compositions: dict[str, Any] = {}
        self._comparisons: dict[str, Any] = {}
        self.params = params = read_yaml(project.root / "params.yaml")
        self.seed = params.pop("seed", 0)
        experiments = self.options("experiment")
        notebooks = [params_key(at.parent.name) for at in project.lectures.glob(f"*/{NOTEBOOK}")]
        for name in params.keys() - {*experiments, *notebooks}:
            hint = suggestion(str(name), [*experiments, *sorted(notebooks), "seed"])
            raise ChalklabError(f"params.yaml: {name} is not an experiment or a notebook. {hint}")
        for name in experiments:
            path = project.conf / "experiment" / f"{name}.yaml"
            if b"@package _global_" not in path.read_bytes():  # Hydra's own complaint is obscure
                raise ChalklabError(f"{path.name} must begin with the line `# @package _global_`.")
            if not isinstance(params.get(name) or {}, dict):
                raise ChalklabError(f"params.yaml: {name} must hold settings, such as `model:`")

    def options(self, group: str) -> list[str]:
        return sorted(path.stem for path in (self.project.conf / group).glob("*.yaml"))

    def set_by(self, experiment: str) -> set[str]:
        """Return the keys that an experiment's own file sets, and params.yaml does not."""
        own = flatten(read_yaml(self.project.conf / "experiment" / f"{experiment}.yaml"))
        return own.keys() - flatten(self.params.get(experiment) or {}).keys()

    def variants(self, experiment: str) -> list[str]:
        return list(self._compose("experiment", experiment)[0].get("variants") or {})

    def data(self, name: str) -> DataSettings:
        """Return a dataset's settings as its own file gives them."""
        config = {"data": self._group("data", name), "seed": self.seed}
        with naming(f"conf/data/{name}.yaml: "):
            return structured(DataSettings, self._with_guards(name, resolved(config)["data"]))

    def comparison(self, name: str) -> dict[str, Any]:
        """Return what conf/comparison/ says of a dataset."""
        path = self.project.conf / "comparison" / f"{name}.yaml"
        if name not in self._comparisons:
            self._comparisons[name] = resolved(read_yaml(path)) if path.exists() else {}
        return dict(self._comparisons[name])

    def notebook_parameters(self, lecture: str) -> dict[str, Any]:
        """Return the values that params.yaml gives a notebook. Null leaves the notebook's own."""
        section = self.params.get(key := params_key(lecture)) or {}
        if not isinstance(section, dict):
            raise ChalklabError(f"params.yaml: {key} must hold the notebook's parameters by name.")
        values = resolved({key: section, "seed": self.seed})[key]
        return {name: value for name, value in values.items() if value is not None}

    def settings(self, overrides: Mapping[str, Any]) -> tuple[RunSettings, ValidationSettings]:
        """Return the settings for overrides such as `{"experiment": "x", "model.k": 3}`."""
        values = dict(overrides)
        experiment = str(values.pop("experiment", NO_EXPERIMENT))
        config, chosen = deepcopy(self._compose("experiment", experiment))
        variant = values.pop("variant", config.pop("variant", None))
        variant = None if variant is REMOVED else variant
        if variant is not None:
            _require_among("variant", str(variant), self.variants(experiment))
            update(config, flatten(config["variants"][variant] or {}))
        for group in ("data", "model"):
            name = values.pop(group, chosen[group])
            if name is None or name is REMOVED:
                raise SettingError(group, "is not chosen. Name an experiment, or data= and model=.")
            if name != chosen[group]:  # the experiment's settings were for its own choice
                config[group], chosen[group] = self._group(group, str(name)), str(name)
        config.pop("variants", None)
        update(config, values)
        config = resolved({"seed": self.seed} | config)
        if isinstance(config.get("data"), dict):
            config["data"] = self._with_guards(chosen["data"], config["data"])
        entry = config["model"].get(COMPARE) if isinstance(config.get("model"), dict) else None
        run, validation = _checked(config, experiment, variant, chosen)
        run.comparison = self._scoring(run, validation, entry if isinstance(entry, dict) else {})
        return run, validation

    def _scoring(
        self, run: RunSettings, validation: ValidationSettings, entry: dict[str, Any]
    ) -> dict[str, Any] | None:
        """Return the metric and costs of the dataset's comparison, if it has the same target."""
        name = run.data_name
        if not (run.data.guards and (self.comparison(name) or name in self._layout.comparisons)):
            return None
        if run.data.target != self._group("data", name).get("target"):
            return None
        with naming(f"conf/comparison/{name}.yaml: "):
            asked = _memoised(structured, ComparisonSettings, self.comparison(name))
        scoring = {key: getattr(asked, key) for key in SCORING_KEYS}
        if validation.metric and METRICS[validation.metric].loss:
            scoring["metric"] = validation.metric
        return scoring | {key: entry.get(key) for key in ("input", "balance", "preferred")}

    @cached_property
    def _layout(self) -> Layout:
        return read_layout(self.project)

    def _with_guards(self, name: str, data: dict[str, Any]) -> dict[str, Any]:
        """A group or a time that was named for a dataset's comparison holds for its runs too."""
        return {k: v for k, v in self.comparison(name).items() if k in GUARD_KEYS} | data

    def _group(self, group: str, name: str) -> Any:
        return deepcopy(self._compose(group, name)[0].get(group) or {})

    def _compose(self, group: str, name: str) -> Any:
        """Return what `composed` does, with params.yaml as the last layer."""
        if (choice := f"{group}={name}") not in self._compositions:
            config, chosen = self._from_hydra.get(choice) or composed(choice)
            if section := self.params.get(name if group == "experiment" else NO_EXPERIMENT):
                with config_errors("params.yaml: "):
                    config = OmegaConf.to_container(OmegaConf.merge(config, section))
            seed = {"seed": (section or {}).get("seed", self.seed)}
            self._compositions[choice] = config | seed, chosen
        return self._compositions[choice]


def composed(choice: str) -> list[Any]:
    """Return the config that a choice like `data=iris` gives, and its data and model by name."""
    group, _, name = choice.partition("=")
    try:
        with config_errors():
            config = compose("config", [choice], return_hydra_config=True)
    except ChalklabError:
        loader = GlobalHydra.instance().config_loader()  # it knows of any --config-dir
        _require_among(group, name, loader.get_group_options(group))
        raise
    chosen = {each: config.hydra.runtime.choices[each] for each in ("data", "model")}
    ours = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return [OmegaConf.to_container(ours), chosen]


def _checked(
    config: dict[str, Any], experiment: str, variant: str | None, chosen: dict[str, str]
) -> tuple[RunSettings, ValidationSettings]:
    for key, section in config.items():
        if key not in SECTIONS:
            raise SettingError(key, f"is not a setting. {suggestion(key, SECTIONS)}")
        if key != "seed" and not isinstance(section, dict):
            raise SettingError(key, f"must hold settings, not {section!r}")
    with naming("data."):
        data = _memoised(structured, DataSettings, config["data"])
    with naming("validation."):
        validation = _memoised(structured, ValidationSettings, config.get("validation", {}))
    with naming("model."):
        config["model"].pop(COMPARE, None)
        check(INPUT, config["model"].get(INPUT), one_of(*INPUTS, None))
        model = _constructor_arguments(config["model"])
    with naming("text."):
        text = _memoised(_constructor_arguments, {"_target_": VECTORIZER, **config.get("text", {})})
    del text["_target_"]
    if data.kind != "corpus":
        text = {}
    seed = config["seed"]
    settings = RunSettings(
        experiment, variant, seed, chosen["data"], data, chosen["model"], model, text
    )
    check("seed", seed, SEED)
    return settings, validation


_MEMO: dict[str, Any] = {}


def _memoised(check: Callable[..., Any], *arguments: Any) -> Any:
    """Checking is slow, and most runs share most of their sections."""
    if (key := repr((check, arguments))) not in _MEMO:
        _MEMO[key] = check(*arguments)
    return deepcopy(_MEMO[key])


def _constructor_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """Check an estimator's settings by making it, and spell out its simple defaults."""
    build(given, seed=0)
    defaults = defaults_of(given["_target_"]).items()
    simple = {key: value for key, value in defaults if isinstance(value, str | int | float | None)}
    return {"_target_": given["_target_"]} | simple | given


def _require_among(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        raise SettingError(key, f"cannot be {name!r}. {suggestion(name, known)}")


def read_layout(project: Project) -> Layout:
    with naming("conf/pipeline.yaml: "):
        return structured(Layout, read_yaml(project.conf / "pipeline.yaml"))


def read_theme(project: Project) -> Theme:
    path = project.conf / "theme.yaml"
    with naming("conf/theme.yaml: "):
        return structured(Theme, read_yaml(path) if path.exists() else {})
