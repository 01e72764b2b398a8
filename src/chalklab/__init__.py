"""Classical machine-learning lectures as experiments that anyone can rerun, check and vary.

Each name is imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "compare": "pipeline.compare",
    "load_dataset": "pipeline.datasets",
    "load_model": "models.storage",
    "plot_boundary": "figures.boundary",
    "read_table": "data.tables",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
