"""The additive model under squared or absolute error: ridge regression that tunes itself."""

from dataclasses import replace

import numpy as np

from chalklab.arrays import Floats
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import PenalisedFit, Prior, posterior, solve

UPDATES = 8  # of τ
PRUNE_AFTER = (5, 8)  # updates
REWEIGHTINGS = 4  # of a fit to medians; every second one tunes τ


def fit_means(
    design: BlockedDesign, y: Floats, weights: Floats, cases: float, prior: Prior, tune: bool
) -> PenalisedFit:
    """Fit y, of shape (1, rows), by least squares. One Gram matrix serves every penalty."""
    is_weighted = (weights != 1).any()
    weighted = y * weights

    def products(Z: Floats, rows: slice) -> Floats:
        scaled = Z * np.sqrt(weights[rows]) if is_weighted else Z
        return np.vstack([scaled @ scaled.T, weighted[:, rows] @ Z.T])

    both = design.sum(products)
    grams, moments, total = both[None, :-1], both[-1:], float(np.sum(weighted * y))

    def fit_under(prior: Prior, grams: Floats, moments: Floats) -> PenalisedFit:
        roots, edf = posterior(grams, prior.variances)
        coefficients = solve(roots, moments)
        rss = total - np.sum(coefficients * (moments + coefficients / prior.variances))
        dispersion = max(rss, 1e-12 * total, 1e-100) / max(cases - edf.sum(), 1)
        return PenalisedFit(prior, coefficients, grams, roots, dispersion, edf, weights)

    fit = fit_under(prior, grams, moments)
    for update in range(1, UPDATES + 1) if tune else ():
        prior = prior.updated(fit.coefficients, fit.edf, fit.dispersion, cases)
        if update in PRUNE_AFTER:
            prior, kept = prior.pruned(fit.edf)
            grams, moments = grams[:, kept][:, :, kept], moments[:, kept]
        fit = fit_under(prior, grams, moments)
    return fit


def fit_medians(
    design: BlockedDesign, y: Floats, weights: Floats, prior: Prior, tune: bool, start: Floats
) -> PenalisedFit:
    """Minimise absolute errors by reweighted least squares, from the coefficients `start`.

    The smaller half of the errors count as squares (Huber's loss), so that no weight is infinite.
    """
    coefficients = start
    for step in range(REWEIGHTINGS):
        errors = np.abs(y - design.scores(coefficients))[0]
        typical = np.median(errors[errors > 0]) if errors.any() else 1.0
        robust = weights * (typical / np.maximum(errors, typical))
        fit = fit_means(design, y, robust, weights.sum(), prior, tune and step % 2 == 1)
        prior, coefficients = replace(prior, tau=fit.prior.tau), fit.padded(design.features)
    return fit
