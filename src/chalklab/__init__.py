"""Classical machine-learning lectures as experiments that anyone can rerun, check and vary.

Each name is imported on first use, so that the command line starts at once.
"""

from chalklab.lazy import lazy_getattr

_MODULE_OF = {
    "check": "pipeline.notebook_check",
    "compare": "pipeline.compare",
    "grade": "pipeline.exercises",
    "load_dataset": "pipeline.datasets",
    "load_model": "prediction.storage",
    "plot_boundary": "figures.boundary",
    "read_table": "data.tables",
}
__all__ = list(_MODULE_OF)
__dir__ = __all__.copy
__getattr__ = lazy_getattr(__name__, _MODULE_OF)
