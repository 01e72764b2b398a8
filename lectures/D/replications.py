"""The sine experiment run again: thousands of times for the printed values, and larger for D10."""

from contextlib import suppress

import numpy as np
from scipy.special import stdtrit

from chalklab.arrays import Floats
from chalklab.book.item import Item, LeftOut
from chalklab.figures.chart import (
    GREY,
    INK,
    Axis,
    Band,
    Chart,
    Figure,
    Guide,
    Histogram,
    Layer,
    Line,
)
from chalklab.models.linear import LinearModel
from chalklab.models.linear_refits import Fits, fit_many, fit_quietly

from .datasets import SINE_ROWS, sine_curve
from .samples import LEVEL, NOISE, SEED, sine

REPLICATIONS = 4_000
SIZES = [100, 300, 1_000, 3_000, 10_000, 30_000, 100_000]


def printed_values(item: Item) -> None:
    X, y = _draw(item.seed(), REPLICATIONS, SINE_ROWS)
    for name, variant in {"full": "", "line": "line", "constant": "constant"}.items():
        # One run's changed settings must not cost the others their claims.
        with suppress(LeftOut):
            sample = sine(item, variant)
            _claim_fit(item, name, sample.model, fit_many(sample.model, X, y))
    item.values["replications"] = REPLICATIONS


def _claim_fit(item: Item, name: str, model: LinearModel, fits: Fits) -> None:
    """Report what the lecture printed of one fit, with its values in the replications."""
    item.claim(f"sine.{name}_rss", model.rss_, fits.rss)
    if name == "constant":
        item.claim("sine.constant_parameter", model.params_[0], fits.params[:, 0])
        item.claim("sine.constant_error", model.stderr_[0])
    else:
        item.claim(f"sine.{name}_parameters", model.params_, fits.params)
        item.claim(f"sine.{name}_errors", model.stderr_, fits.stderr)
    if name == "full":
        rows, columns = np.triu_indices(len(model.params_), 1)
        ours = model.correlation_[rows, columns]
        item.claim("sine.full_correlations", ours, fits.correlation[:, rows, columns])


def detection(item: Item) -> None:
    """Compare our estimate of the last term with the replications', and find the t-test's power."""
    sample = sine(item, "estimated")
    model, term = sample.model, sample.model.term_names()[-1]
    fits = fit_many(model, *_draw(item.seed(), REPLICATIONS, len(sample.y)))
    estimates, ours = fits.params[:, -1], model.params_[-1]
    found = abs(estimates / fits.stderr[:, -1]) > stdtrit(model.df_resid_, 1 - LEVEL / 2)
    noiseless = sample.noiseless_params(model, sample.X)[-1].round(9)
    item.values.update(
        term=term,
        replications=REPLICATIONS,
        level=LEVEL,
        truth=noiseless,
        ours=ours,
        ours_found=model.p_values()[-1] < LEVEL,
        as_far=np.mean(abs(estimates) >= abs(ours)),
        power=found.mean(),
        size_when_found=abs(estimates[found]).mean(),
    )
    edges = np.histogram_bin_edges(estimates, 40)
    layers: list[Layer] = [
        Histogram(edges, np.histogram(estimates, edges)[0], "all samples", GREY),
        Histogram(edges, np.histogram(estimates[found], edges)[0], "significant", 1),
        Guide("x", noiseless, "true value", INK, "dotted"),
        Guide("x", ours, "our sample", 0, "solid"),
    ]
    chart = Chart(Axis(f"estimated coefficient of {term}"), Axis("samples"), layers)
    alt = f"A wide histogram of estimates for {term}, of which only the far tails are significant."
    figure = Figure(f"Our sample among {REPLICATIONS:,} others", alt, [chart])
    item.figure("detection", figure, sample.run, vary=SEED)


def growing_sample(item: Item) -> None:
    """Follow the model's last term, which is the sine unless that was switched off."""
    sample = sine(item)
    (X,), (y,) = _draw(item.seed(), 1, max(SIZES))
    fits = [fit_quietly(sample.model, X[:rows], y[:rows]) for rows in SIZES]
    term = sample.model.term_names()[-1]
    estimates = np.array([fit.params_[-1] for fit in fits])
    variances = np.array([fit.stderr_[-1] ** 2 for fit in fits])
    p_values = [fit.p_values()[-1] for fit in fits]
    doubtful = [rows for rows, p in zip(SIZES, p_values, strict=True) if p >= LEVEL]
    item.values.update(
        term=term,
        sizes=SIZES,
        estimates=estimates,
        variances=variances,
        p_values=p_values,
        significant_from=next((rows for rows in SIZES if rows > max(doubtful, default=0)), None),
    )

    low, high = np.array([fit.confidence_intervals(1 - LEVEL) for fit in fits])[..., -1].T
    noiseless = sample.noiseless_params(sample.model, X)[-1]
    layers: list[Layer] = [
        Band(SIZES, low, high, f"{1 - LEVEL:.0%} interval"),
        Line(SIZES, estimates, "estimate", markers=True),
        Guide("y", noiseless, "value without noise", INK, "dotted"),
        Guide("y", 0, "no effect", GREY),
    ]
    chart = Chart(Axis("rows N", log=True), Axis(f"coefficient of {term}"), layers)
    alt = f"The interval for the coefficient of {term} narrows as the number of rows grows."
    figure = Figure("More rows, a narrower interval", alt, [chart])
    item.figure("growing-sample", figure, sample.run, vary=SEED)


def _draw(seed: int, samples: int, rows: int) -> tuple[Floats, Floats]:
    """Return new sine samples: X of shape (samples, rows, 1) and y of shape (samples, rows)."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (samples, rows))
    return x[..., None], rng.normal(sine_curve(x), NOISE)
