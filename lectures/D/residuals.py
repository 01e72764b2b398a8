"""D4: whether a model's residuals are white noise."""

from typing import Any

import numpy as np

from chalklab.book.item import Item
from chalklab.evaluation.diagnostics import Diagnostics, diagnose
from chalklab.figures.chart import Axis, Band, Chart, Figure, Guide, Layer, Line, Points

from .samples import LEVEL, SEED, Sample, quartic, sine

UNDERFIT_DEGREE = 2  # too low for the quartic, to show what failing looks like


def white_noise(item: Item) -> None:
    sample, other = sine(item), quartic(item)
    found = diagnose(sample.model, sample.X, sample.y, along=sample.x)
    underfit = diagnose(other.refit(degree=UNDERFIT_DEGREE), other.X, other.y, along=other.x)
    item.values.update(
        sine=_verdicts(found),
        underfit=_verdicts(underfit),
        underfit_degree=UNDERFIT_DEGREE,
        level=LEVEL,
    )
    title = "Residuals of the sine fit"
    item.figure("residuals", _along_x(title, sample, found), sample.run, vary=SEED)
    title = f"Residuals of degree {UNDERFIT_DEGREE} on a quartic"
    item.figure("underfit-residuals", _along_x(title, other, underfit), other.run, vary=SEED)
    item.figure("normal-quantiles", _quantiles(found), sample.run, vary=SEED)
    item.figure("autocorrelations", _autocorrelations(found), sample.run, vary=SEED)


def _verdicts(found: Diagnostics) -> dict[str, Any]:
    assert found.orthogonality is not None  # every unpenalised linear model has it
    tests = [found.normality, found.equal_variance, found.autocorrelation]
    return {
        "tests": [test._asdict() for test in tests],
        # Beyond this, the digits are rounding error and differ between processors.
        "largest_cosine": round(float(np.abs(found.orthogonality).max()), 10),
    }


def _along_x(title: str, sample: Sample, found: Diagnostics) -> Figure:
    layers: list[Layer] = [Guide("y", 0), Points(sample.x, found.residuals)]
    chart = Chart(Axis("x"), Axis("y − fit"), layers)
    return Figure(title, f"{title}, plotted against x about a line at zero.", [chart])


def _quantiles(found: Diagnostics) -> Figure:
    ends = found.normal_quantiles[[0, -1]]
    layers: list[Layer] = [
        Line(ends, ends, "exactly normal", 1),
        Points(found.normal_quantiles, found.sample_quantiles, "residuals of the sine fit"),
    ]
    chart = Chart(Axis("normal quantile"), Axis("standardised residual"), layers)
    alt = "The sorted residuals against the quantiles of a normal distribution, with the diagonal."
    return Figure("Are they normal?", alt, [chart])


def _autocorrelations(found: Diagnostics) -> Figure:
    lags = np.arange(1, len(found.autocorrelations) + 1)
    limit = found.autocorrelation_limit
    layers: list[Layer] = [
        Band([0.5, lags[-1] + 0.5], [-limit] * 2, [limit] * 2, "95% range of white noise", 1),
        Guide("y", 0),
        Points(lags, found.autocorrelations, "residuals of the sine fit"),
    ]
    axes = Axis("lag, in rows sorted by x", ticks=lags.tolist()), Axis("correlation")
    alt = "The residuals' autocorrelation at each lag, over the band that white noise keeps to."
    return Figure("Are neighbours independent?", alt, [Chart(*axes, layers)])
