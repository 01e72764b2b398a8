"""Making the estimators that a run's settings describe."""

import inspect
import math
import pkgutil
from collections.abc import Mapping
from typing import Any

from chalklab.errors import SettingError, suggestion
from chalklab.seeds import derive_seed


def class_named(target: Any) -> type:
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise SettingError("_target_", f"cannot be imported: {target!r} ({error})") from None
    if not (isinstance(found, type) and hasattr(found, "fit") and hasattr(found, "get_params")):
        raise SettingError("_target_", f"must be a scikit-learn estimator class, not {target!r}")
    return found


def defaults_of(target: Any) -> dict[str, Any]:
    """Return the settings that a class takes. Its `random_state` comes from the one seed."""
    parameters = inspect.signature(class_named(target)).parameters
    return {name: each.default for name, each in parameters.items() if name != "random_state"}


def build(settings: Mapping[str, Any], seed: int) -> Any:
    """Make the estimator named by `_target_`, refusing unknown and impossible settings."""
    arguments = {key: math.inf if value == "inf" else value for key, value in settings.items()}
    target: Any = arguments.pop("_target_", None)
    known = defaults_of(target)
    for key in arguments:
        if key not in known:
            hint = suggestion(key, list(known)) if known else "It has none."
            raise SettingError(key, f"is not a setting of {target.rpartition('.')[2]}. {hint}")
    for key, default in known.items():
        if default is inspect.Parameter.empty and key not in arguments:
            raise SettingError(key, f"has no default in {target}, so it must be set")
    estimator = class_named(target)(**arguments)
    if "random_state" in estimator.get_params(deep=False):
        estimator.set_params(random_state=derive_seed(seed, "model"))
    if hasattr(estimator, "check_settings"):
        estimator.check_settings()
    return estimator
