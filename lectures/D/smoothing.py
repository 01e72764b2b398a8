"""D8: linear smoothers, their weights, and the kernel's bandwidth."""

from typing import Any

import numpy as np
from sklearn.preprocessing import KBinsDiscretizer

from chalklab.book.item import Item
from chalklab.figures.chart import Axis, Chart, Dash, Figure, Guide, Heatmap, Layer, Line
from chalklab.models.smoothers import (
    CategoryMeans,
    KernelSmoother,
    LeastSquaresSmoother,
    NeighbourSmoother,
    Smoother,
)
from chalklab.models.spline import SplineSmoother

from .samples import SEED, Sample, mean_square, quartic, sine, xy_chart

# On the quartic sample, each of these leaves about five degrees of freedom.
BINS, NEIGHBOURS, BANDWIDTH, PENALTY = 5, 4, 0.55, 0.25
QUERY = 1.0
DEGREE = "model.degree=2,4"  # of the least-squares smoother
BANDWIDTH_SHARES = [0.01, 0.02, 0.05, 0.1, 0.3]  # of the range of x


def smoother_weights(item: Item) -> None:
    sample = quartic(item)
    bins = KBinsDiscretizer(BINS, encode="ordinal", strategy="uniform").fit(sample.X)
    degree = sample.model.degree
    smoothers: dict[str, Smoother] = {
        f"least squares, degree {degree}": LeastSquaresSmoother(degree),
        f"means of {BINS} bins": CategoryMeans(),
        f"{NEIGHBOURS} nearest neighbours": NeighbourSmoother(NEIGHBOURS),
        f"kernel, h = {BANDWIDTH}": KernelSmoother(BANDWIDTH),
        f"spline, λ = {PENALTY}": SplineSmoother(PENALTY),
    }
    grid, order = sample.grid(400), np.argsort(sample.x)
    curves: list[Layer] = [sample.points()]
    weights: list[Layer] = [Guide("x", QUERY, f"query, x = {QUERY:g}")]
    found = []
    for style, (name, smoother) in enumerate(smoothers.items()):
        binned = isinstance(smoother, CategoryMeans)
        X, across, query = (
            bins.transform(rows) if binned else rows for rows in (sample.X, grid, [[QUERY]])
        )
        w = smoother.fit(X, sample.y).weights(query)[0]
        dash: Dash = "dashed" if binned or isinstance(smoother, SplineSmoother) else "solid"
        curves.append(Line(grid[:, 0], smoother.predict(across), name, style, dash))
        weights.append(Line(sample.x[order], w[order], name, style, dash, markers=True))
        found.append(
            {"name": name, "sum": w.sum(), "least": w.min().round(10), **_quality(smoother)}
        )
    item.values.update(smoothers=found, query=QUERY)

    alt = "Five smoothers through the quartic sample: two move in steps, and three are smooth."
    figure = Figure("Five linear smoothers", alt, [xy_chart(curves)])
    item.figure("smoothers", figure, sample.run, vary=DEGREE)
    chart = Chart(Axis("training point xᵢ"), Axis("weight w(xᵢ, x)"), weights)
    alt = "The weight that each smoother gives each training point, for one query."
    figure = Figure("Their weights for one query", alt, [chart])
    item.figure("weights", figure, sample.run, vary=DEGREE)

    hat = (
        LeastSquaresSmoother(degree).fit(sample.X[order], sample.y[order]).weights(sample.X[order])
    )
    places = [f"{x:z.1f}".replace("-", "−") for x in sample.x[order]]
    ends, largest = [0, len(places) - 1], np.abs(hat).max()
    cells = Heatmap(hat, places, places, "weight", limits=(-largest, largest))
    axes = Axis("training point xᵢ", ticks=ends), Axis("query x", ticks=ends)
    alt = "A square matrix of weights, which are largest along its diagonal."
    figure = Figure(f"The hat matrix at degree {degree}", alt, [Chart(*axes, [cells], square=True)])
    item.figure("hat-matrix", figure, sample.run, vary=DEGREE)


def kernels(item: Item) -> None:
    u = np.linspace(-3, 3, 241)
    widths: dict[float, Dash] = {0.2: "solid", 0.5: "dashed", 1.5: "dashdot"}
    lines = [
        Line(u, np.exp(-(u**2) / (2 * h**2)), f"h = {h}", style, dash)
        for style, (h, dash) in enumerate(widths.items())
    ]
    chart = Chart(Axis("distance u from the query"), Axis("K(u)"), lines)
    alt = "Three bell curves of the same height, which widen with the bandwidth."
    item.figure("kernels", Figure("The Gaussian kernel", alt, [chart]))


def bandwidths(item: Item) -> None:
    item.values["shares"] = BANDWIDTH_SHARES
    for name, sample in {"sine": sine(item), "quartic": quartic(item)}.items():
        widths = np.ptp(sample.x) * np.array(BANDWIDTH_SHARES)
        fits = [KernelSmoother(width).fit(sample.X, sample.y) for width in widths]
        found = [_quality(fit) for fit in fits]
        best = np.argmin([each["left_out_error"] for each in found])
        item.values[name] = {"fits": found, "best": BANDWIDTH_SHARES[best]}
        for place, fit in enumerate(fits):
            figure = _kernel_fit(name, sample, fit)
            item.figure(f"bandwidth-{name}-{place}", figure, sample.run, vary=SEED)


def _quality(smoother: Smoother) -> dict[str, Any]:
    return {
        "freedom": smoother.effective_df(),
        "left_out_error": mean_square(smoother.loo_residuals()),
    }


def _kernel_fit(name: str, sample: Sample, fit: KernelSmoother) -> Figure:
    grid = sample.grid(300)
    curve = Line(grid[:, 0], fit.predict(grid), "kernel smoother", 1)
    chart = xy_chart([sample.points(), sample.true_line(500), curve])
    title = f"The {name} sample, h = {fit.bandwidth:.2g}"
    return Figure(title, f"{title}: a kernel smoother beside the true curve.", [chart])
