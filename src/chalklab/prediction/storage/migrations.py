"""What an earlier Chalklab saved, under today's names."""

from typing import Any

# Our classes are found by name wherever they have moved, so only a new name needs a line here.
RENAMED_CLASSES = {"Axis": "VariableBasis"}
RENAMED_ATTRIBUTES: dict[str, dict[str, str]] = {  # by today's name of the class, old to new
    "AdditiveClassifier": {"axes_": "bases_"},
    "AdditiveRegressor": {"axes_": "bases_"},
    "Term": {"spectra": "components"},
    "VariableBasis": {"shares": "proportions"},
    "BalancedClassifier": {"shares_": "priors_"},
    "ThresholdClassifier": {"shares_": "priors_"},
}
RENAMED_ABOUT_KEYS = {"habits": "dialect"}


def migrated(kind: type, state: Any) -> Any:
    """Return the state from which to build an instance of `kind`."""
    if kind.__module__.startswith("chalklab.") and kind.__name__ in RENAMED_ATTRIBUTES:
        state = _renamed(state, RENAMED_ATTRIBUTES[kind.__name__])
        if kind.__name__ == "VariableBasis" and "kinds" not in state:
            # Format 2 gave a function that is no harmonic its kind as a frequency of 0 or less.
            saved = state["frequencies"]
            state |= {"kinds": (1 - saved).clip(min=0), "frequencies": saved.clip(min=0)}
    return state


def migrated_about(about: dict[str, Any], version: int) -> dict[str, Any]:
    about = _renamed(about, RENAMED_ABOUT_KEYS)
    if version < 3 and "date" in about["columns"].values():  # offsets were converted to UTC
        about["dialect"] = (about.get("dialect") or {}) | {"utc": True}
    return about


def _renamed(values: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    return {new_names.get(name, name): value for name, value in values.items()}
