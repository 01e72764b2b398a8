"""Making the estimator that a config describes, as Hydra's `instantiate` does, and seeding it."""

import inspect
import math
import pkgutil
import re
import warnings
from collections.abc import Mapping
from typing import Any

import hydra.utils
from hydra.errors import InstantiationException
from sklearn.base import clone

from chalklab.errors import SettingError, one_line, suggestion
from chalklab.schemas import literal
from chalklab.seeds import derive_seed

INPUT, COMPARE = "_input_", "compare"  # a model file's keys that are not its constructor's
READY = "_estimator_"  # in place of `_target_`: an object that was given in Python


def build(config: Mapping[str, Any], seed: int) -> Any:
    """Make the estimator named by `_target_`, refusing unknown and impossible settings."""
    arguments = {key: value for key, value in config.items() if key not in (INPUT, COMPARE)}
    if READY in config:
        _seed(estimator := clone(config[READY]), seed, keep_given=True)
        check_estimator(estimator)
        return estimator
    _check_keys(arguments)
    estimator = instantiate(arguments)
    if not is_estimator(estimator):
        raise _no_estimator(config["_target_"])
    _seed(estimator, seed, keep_given="random_state" in repr(arguments))
    check_estimator(estimator)
    return estimator


def instantiate(config: Mapping[str, Any]) -> Any:
    """Build every `_target_` in a config that is already resolved."""
    infinite = {key: math.inf for key, value in config.items() if value == "inf"}
    try:
        return hydra.utils.instantiate(literal({**config, **infinite}), _convert_="all")
    except InstantiationException as error:
        key = re.search(r"full_key: (.+)", str(error))
        problem = f"cannot be built: {one_line(error.__cause__ or error)}"
        raise SettingError(key[1] if key else "_target_", problem) from None


def check_estimator(estimator: Any) -> None:
    """Refuse an impossible setting before any work, at any depth."""
    nested = {f"{key}.": value for key, value in estimator.get_params().items()}
    for prefix, part in ({"": estimator} | nested).items():
        try:
            if hasattr(part, "check_settings"):
                part.check_settings()
            elif is_estimator(part):
                _check_by_fitting(part)
        except SettingError as error:
            raise SettingError(prefix + error.key, error.problem) from None
        except ValueError as error:
            raise SettingError(f"{prefix}_target_", f"refuses a setting: {error}") from None


def _check_by_fitting(estimator: Any) -> None:
    """scikit-learn checks settings first in `fit`, with an error of these two types at once."""
    owners: list[Any] = [each for each in type(estimator).__mro__ if "fit" in vars(each)]
    if theirs := [each for each in owners if each.__module__.startswith("sklearn.")]:
        try:
            with warnings.catch_warnings(action="ignore"):
                theirs[0].fit(clone(estimator), None, None)
        except Exception as error:  # any other one is about the missing data
            if isinstance(error, ValueError) and isinstance(error, TypeError):
                raise


def defaults_of(target: Any) -> dict[str, Any]:
    """Return the named settings that a class takes. Its `random_state` comes from the one seed."""
    return {
        name: each.default
        for name, each in _parameters(target).items()
        if name != "random_state" and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }


def _parameters(target: Any) -> Mapping[str, inspect.Parameter]:
    try:
        found = pkgutil.resolve_name(target)
    except Exception as error:  # importing runs the user's module, which can raise anything
        problem = f"cannot be imported: {target!r} ({one_line(error)})"
        raise SettingError("_target_", problem) from None
    if not (is_estimator(found) or inspect.isfunction(found)):  # such as make_pipeline
        raise _no_estimator(target)
    return inspect.signature(found).parameters


def _check_keys(arguments: Mapping[str, Any]) -> None:
    target: Any = arguments.get("_target_")
    parameters, known = _parameters(target), defaults_of(target)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for key in arguments:
        if not (key in parameters or takes_any or re.fullmatch(r"_\w+_", key)):
            hint = suggestion(key, list(known)) if known else "It has none."
            raise SettingError(key, f"is not a setting of {target.rpartition('.')[2]}. {hint}")
    for key, default in known.items():
        if default is inspect.Parameter.empty and not {key, "_args_"} & arguments.keys():
            raise SettingError(key, f"has no default in {target}, so it must be set")


def _seed(estimator: Any, seed: int, keep_given: bool) -> None:
    """Give each `random_state` a stream of its own, named by its place in the estimator."""
    for key, value in estimator.get_params().items():
        *place, name = key.split("__")
        if name == "random_state" and (value is None or not keep_given):
            estimator.set_params(**{key: derive_seed(seed, "model", *place)})
        elif not is_estimator(value) and getattr(value, "random_state", 0) is None:
            value.random_state = derive_seed(seed, "model", *place, name)  # a splitter


def is_estimator(thing: Any) -> bool:
    return all(hasattr(thing, name) for name in ("fit", "get_params", "__sklearn_tags__"))


def _no_estimator(target: Any) -> SettingError:
    wanted = "a scikit-learn estimator, which derives from BaseEstimator"
    return SettingError("_target_", f"must be {wanted}, not {target!r}")
