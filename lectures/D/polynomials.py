"""D5 to D7: polynomials of rising degree, their errors, and the parts of the expected error."""

from dataclasses import replace

import numpy as np

from chalklab.arrays import Floats
from chalklab.book.item import Item, as_lectured
from chalklab.evaluation.bias_variance import Decomposition, closed_form, simulate
from chalklab.figures.chart import (
    GREY,
    INK,
    Axis,
    Chart,
    Dash,
    Figure,
    Guide,
    Histogram,
    Layer,
    Line,
    Paths,
    Points,
)
from chalklab.models.linear import LinearModel
from chalklab.seeds import derive_seed

from .samples import (
    DEGREES,
    NOISE,
    SEED,
    Sample,
    best_degree,
    degree_chart,
    mean_square,
    quartic,
    xy_chart,
)

TRUE_DEGREE = 4
REPLICATIONS = 2_000
DRAWN_REFITS = 15
NO_BIAS = 1e-12  # a smaller bias² is rounding error
DASHES: list[Dash] = ["solid", "dashed", "dotted"]


def polynomial_fits(item: Item) -> None:
    sample = quartic(item)
    fits = sample.polynomials()
    item.values.update(
        rows=len(sample.y),
        degree=sample.model.degree,
        terms=fits[-1].term_names(),
        fits=[
            {
                "degree": fit.degree,
                "terms": fit.term_names(),
                "params": fit.params_,
                "errors": fit.stderr_,
                "p_values": fit.p_values(),
                # Even and odd powers are uncorrelated on a symmetric grid, up to rounding.
                "covariance": np.where(abs(fit.correlation_) < 1e-10, 0, fit.covariance_),
            }
            for fit in fits
        ],
    )
    grid = sample.grid()
    layers: list[Layer] = [
        Line(grid[:, 0], fit.predict(grid), f"degree {fit.degree}", place, DASHES[place % 3])
        for place, fit in enumerate(fits)
    ]
    alt = "A U-shaped sample with nine polynomial fits, of which the higher ones coincide."
    figure = Figure("Polynomials of degree 1 to 9", alt, [xy_chart([sample.points(), *layers])])
    item.figure("polynomial-fits", figure, sample.run, vary=SEED)


def errors_by_degree(item: Item) -> None:
    sample = quartic(item)
    fits, rows, signal = sample.polynomials(), len(sample.y), sample.truth(sample.X)
    rss = np.array([fit.rss_ for fit in fits])
    freedom = np.array([fit.df_resid_ for fit in fits])
    distance = [mean_square(fit.predict(sample.X) - signal) for fit in fits]
    fresh_error = _fresh_errors(sample, fits)
    item.values.update(
        degrees=DEGREES,
        training=rss / rows,
        unbiased=rss / freedom,
        distance=distance,
        closest=best_degree(distance),
        fresh=fresh_error,
    )
    lines = [
        Line(DEGREES, rss / rows, "RSS / n", 0, markers=True),
        Line(DEGREES, rss / freedom, "RSS / (n − d − 1)", 1, "dashed", markers=True),
        Line(DEGREES, distance, "distance from the true curve", 2, "dashdot", markers=True),
        Line(DEGREES, fresh_error, "error on a fresh sample", 3, "dotted", markers=True),
    ]
    noise = Guide("y", NOISE**2, "σ²")
    alt = "Four measures of squared error against the degree, on a logarithmic axis."
    figure = Figure("Four errors against the degree", alt, [degree_chart([*lines, noise])])
    item.figure("errors-by-degree", figure, sample.run, vary=SEED)

    enough = slice(DEGREES.index(TRUE_DEGREE), None)
    close_up = [replace(line, x=line.x[enough], y=line.y[enough]) for line in lines]
    axes = Axis("degree d", ticks=DEGREES[enough]), Axis("mean squared error")
    title = f"Four errors from degree {TRUE_DEGREE} on"
    figure = Figure(title, f"{title}, on a linear axis.", [Chart(*axes, [*close_up, noise])])
    item.figure("errors-close-up", figure, sample.run, vary=SEED)


@as_lectured
def fresh_divisor(item: Item) -> None:
    """Erratum 10: the lecture divides the fresh sample's sum of squares by n − d − 1."""
    sample = quartic(item)
    fits = sample.polynomials()
    inflation = np.array([len(sample.y) / fit.df_resid_ for fit in fits])
    fresh = _fresh_errors(sample, fits)
    expected = np.array([sample.expected_error(fit) for fit in fits])
    item.values.update(degrees=DEGREES, inflation=inflation)
    for side, factor in {"lectured": inflation, "corrected": np.ones(len(fits))}.items():
        item.values[side] = {"fresh": factor * fresh, "expected": factor * expected}


def bias_and_variance(item: Item) -> None:
    sample = quartic(item)
    fits = sample.polynomials()
    setting = sample.X, sample.truth, NOISE
    exact = np.array([_means(closed_form(fit, *setting)) for fit in fits])
    simulations = [
        simulate(fit, *setting, replications=REPLICATIONS, random_state=item.seed()) for fit in fits
    ]
    simulated = np.array([_means(each) for each in simulations])
    bias, variance, expected = exact.T
    bias[bias < NO_BIAS] = 0
    best = best_degree(expected)
    losses = simulations[DEGREES.index(best)].losses
    item.values.update(
        degrees=DEGREES,
        degree=sample.model.degree,
        noise=NOISE**2,
        replications=REPLICATIONS,
        refits=DRAWN_REFITS,
        bias=bias,
        variance=variance,
        expected=expected,
        simulated_bias=simulated[:, 0],
        simulated_variance=simulated[:, 1],
        mean_loss=[each.losses.mean() for each in simulations],
        best=best,
        least=expected.min(),
        loss_range=np.quantile(losses, [0.05, 0.95]),
    )

    curves: list[Layer] = [
        Line(DEGREES, expected, "expected error", INK, markers=True),
        Line(DEGREES, np.where(bias > 0, bias, np.nan), "bias²", 1, "dashed", markers=True),
        Line(DEGREES, variance, "variance", 2, "dashdot", markers=True),
        Guide("y", NOISE**2, "σ²", dash="dotted"),
    ]
    # No one scale shows both a biased fit and the noise, so the frames share two.
    misses = np.array([abs(fit.predict(sample.X) - sample.truth(sample.X)).max() for fit in fits])
    near = 4 * NOISE
    for fit, error, miss in zip(fits, expected, misses, strict=True):
        degree, limit = fit.degree, near if miss < near else 1.1 * misses.max()
        figure = _refits(sample, fit, limit, item.seed())
        item.figure(f"refits-{degree}", figure, sample.run, vary=SEED)
        here = Points([degree], [error], style=0, mark="ring"), Guide("x", degree, style=0)
        alt = f"Bias², variance and expected error against the degree, with {degree} marked."
        figure = Figure(f"Expected error at degree {degree}", alt, [degree_chart([*curves, *here])])
        item.figure(f"trade-off-{degree}", figure, sample.run)
    item.figure("losses", _losses(losses, expected.min(), best), sample.run, vary=SEED)


def _fresh_errors(sample: Sample, fits: list[LinearModel]) -> Floats:
    """Return each fit's error on one new sample at the same x, which two items must share."""
    seed = derive_seed(sample.run.settings.seed, "errors_by_degree")
    fresh = np.random.default_rng(seed).normal(sample.truth(sample.X), NOISE)
    return np.array([mean_square(fit.predict(sample.X) - fresh) for fit in fits])


def _means(parts: Decomposition) -> list[float]:
    return [each.mean() for each in (parts.bias_squared, parts.variance, parts.expected_error)]


def _refits(sample: Sample, fit: LinearModel, limit: float, seed: int) -> Figure:
    """Show fits less the true curve, whose own height would hide their differences."""
    grid = sample.grid(80)
    x, truth, setting = grid[:, 0], sample.truth(grid), (sample.X, sample.truth, NOISE)
    others = simulate(fit, *setting, at=grid, replications=DRAWN_REFITS, random_state=seed)
    mean = closed_form(fit, *setting, at=grid).mean_prediction
    paths = [np.column_stack([x, curve - truth]) for curve in others.predictions]
    layers: list[Layer] = [
        Paths(paths, "fits to other samples", GREY, thin=True),
        Points(sample.x, sample.y - sample.truth(sample.X), "our sample"),
        Line(x, fit.predict(grid) - truth, "its fit"),
        Line(x, mean - truth, "mean fit (the bias)", 1, "dashed"),
    ]
    chart = Chart(Axis("x"), Axis("y − true curve", [-limit, limit]), layers)
    alt = f"How far fits of degree {fit.degree} to several samples stray from the true curve."
    return Figure(f"Fits of degree {fit.degree}, less the true curve", alt, [chart])


def _losses(losses: Floats, expected: float, degree: int) -> Figure:
    counts, edges = np.histogram(losses, bins=30)
    layers: list[Layer] = [
        Histogram(edges, counts, "loss of one sample"),
        Guide("x", expected, "expected loss", INK),
    ]
    chart = Chart(Axis("mean squared error on a fresh sample"), Axis("simulated samples"), layers)
    alt = "A wide histogram of single samples' losses around the expected loss."
    return Figure(f"One sample's loss at degree {degree}", alt, [chart])
