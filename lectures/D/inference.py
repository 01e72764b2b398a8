"""D1 to D3: the sine sample, least squares on three bases, and tests between them."""

from typing import Any

import numpy as np
from scipy.special import fdtrc

from chalklab.book.item import Item
from chalklab.evaluation.significance import f_test, likelihood_ratio_test, t_test
from chalklab.figures.chart import (
    INK,
    Axis,
    Band,
    Chart,
    Figure,
    Guide,
    Intervals,
    Layer,
    Line,
    Paths,
    Points,
)

from .samples import LEVEL, NOISE, SEED, Sample, sine, xy_chart

WAVE_POINTS = 800  # enough to draw each of the sine's 32 waves


def sine_sample(item: Item) -> None:
    sample = sine(item)
    curve = sample.true_line(WAVE_POINTS)
    item.values.update(rows=len(sample.y), noise=NOISE, amplitude=np.ptp(curve.y) / 2)
    alt = "Points scattered widely about a true curve that is almost flat, with tiny rapid waves."
    figure = Figure("A faint sine in loud noise", alt, [xy_chart([sample.points(), curve])])
    item.figure("sine-sample", figure, sample.run, vary=SEED)


def sine_fits(item: Item) -> None:
    samples = full, *_ = [sine(item), sine(item, "line"), sine(item, "constant")]
    item.values.update(
        fits=[_describe(sample) for sample in samples],
        estimated=_describe(sine(item, "estimated")),
    )
    grid = full.grid(WAVE_POINTS)
    layers: list[Layer] = [
        Band(grid[:, 0], *full.model.confidence_band(grid), "95% band of the first fit"),
        *(
            Line(grid[:, 0], sample.model.predict(grid), f"fit on {sample.basis}", style, thin=thin)
            for style, (sample, thin) in enumerate(zip(samples, [True, False, False], strict=True))
        ),
        full.true_line(WAVE_POINTS),
    ]
    alt = "Three fitted curves and the true one, with the confidence band of the largest model."
    figure = Figure("Three fits, magnified", alt, [xy_chart(layers)])
    item.figure("sine-fits", figure, *(sample.run for sample in samples), vary="model.degree=3,1")

    line = samples[1]
    fitted = line.model.predict(line.X)
    gaps = [[(x, y), (x, fit)] for x, y, fit in zip(line.x, line.y, fitted, strict=True)]
    layers = [
        line.points(),
        Paths(gaps, "residuals", 1, thin=True),
        Line(grid[:, 0], line.model.predict(grid), f"fit on {line.basis}"),
    ]
    alt = "A fit through the sample, with each point joined to it by a vertical line."
    figure = Figure("The least sum of squared residuals", alt, [xy_chart(layers)])
    item.figure("least-squares", figure, line.run, vary=SEED)


def term_tests(item: Item) -> None:
    full, line, constant = sine(item), sine(item, "line"), sine(item, "constant")
    estimated = sine(item, "estimated").model
    noiseless = full.noiseless_params(estimated, full.X).round(9)
    terms = [
        {"term": term, "estimate": estimate, "truth": truth, **t_test(estimated, term)._asdict()}
        for term, estimate, truth in zip(
            estimated.term_names(), estimated.params_, noiseless, strict=True
        )
    ]
    nested = [
        {
            "small": small.basis,
            "large": large.basis,
            "f": f_test(small.model, large.model, full.X, full.y)._asdict(),
            "ratio": likelihood_ratio_test(small.model, large.model, full.X, full.y)._asdict(),
        }
        for small, large in [(constant, line), (line, full), (constant, full)]
        if set(small.model.term_names()) < set(large.model.term_names())
    ]
    item.values.update(terms=terms, nested=nested, level=LEVEL, sigma=full.model.sigma)
    names, (low, high) = estimated.term_names(), estimated.confidence_intervals(1 - LEVEL)
    layers: list[Layer] = [
        Guide("x", 0, "no effect"),
        Intervals(
            names, estimated.params_, low, high, f"estimate, with its {1 - LEVEL:.0%} interval"
        ),
    ]
    alt = "Each term's estimate with its confidence interval, beside a line at zero."
    figure = Figure(
        "Which intervals exclude zero?", alt, [Chart(Axis("parameter"), Axis(), layers)]
    )
    item.figure("term-intervals", figure, sine(item, "estimated").run, vary=SEED)
    if nested:
        item.figure("f-test", _f_figure(nested[-1]), full.run, vary=SEED)


def many_tests(item: Item) -> None:
    tried = np.arange(61)
    axes = Axis("useless terms tried"), Axis("chance that one passes", (0, 1), percent=True)
    chart = Chart(*axes, [Line(tried, 1 - (1 - LEVEL) ** tried)])
    alt = "The chance that some useless term passes rises towards 1 as more are tried."
    item.figure("many-tests", Figure(f"Independent tests at the {LEVEL:.0%} level", alt, [chart]))


def _f_figure(pair: dict[str, Any]) -> Figure:
    observed, freedom = pair["f"]["statistic"], pair["f"]["df"]
    grid = np.linspace(0, max(1.2 * observed, 6), 200)
    layers: list[Layer] = [
        Line(grid, fdtrc(*freedom, grid), "p-value"),
        Guide("y", LEVEL, f"{LEVEL:.0%} level"),
        Points([observed], [pair["f"]["p_value"]], "our sample", INK, "star"),
    ]
    chart = Chart(Axis("F"), Axis("chance of a larger F", log=True), layers)
    alt = "The p-value falls as F grows. A star marks our sample's, beside the level of the test."
    return Figure(f"The basis {pair['large']} against {pair['small']}", alt, [chart])


def _describe(sample: Sample) -> dict[str, Any]:
    model = sample.model
    return {
        "basis": sample.basis,
        "terms": model.term_names(),
        "params": model.params_,
        "errors": model.stderr_,
        "correlation": model.correlation_,
        "rss": model.rss_,
        "freedom": model.df_resid_,
        "sigma": model.sigma_,
        "sigma_known": model.sigma is not None,
    }
