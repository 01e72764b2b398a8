"""A comparison's scores as they are printed."""

from chalklab.evaluation import metric_names
from chalklab.evaluation.comparison.settings import TEMPERED
from chalklab.evaluation.metric_names import LOWER_IS_BETTER

TITLES = {TEMPERED: "tempered recall"} | metric_names.TITLES


def written(metric: str, value: float) -> str:
    """
    >>> written("accuracy", 0.9733), written("rmse", 54.3219), written("rmse", 54321.9)
    ('97.3%', '54.32', '54,322')
    """
    if metric == "r2":
        return f"{value:.3f}".replace("-", "−")
    if metric not in LOWER_IS_BETTER:
        return f"{value:.1%}"
    return f"{value:,.0f}" if 1e3 <= value < 1e15 else f"{value:#.4g}"
