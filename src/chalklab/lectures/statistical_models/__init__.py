"""Lecture D: least squares as a statistical model, its tests, and how to judge its error."""

from chalklab.lectures.statistical_models import (
    inference,
    polynomials,
    replications,
    residuals,
    smoothing,
    validation,
)

ITEMS = [
    inference.sine_sample,
    inference.sine_fits,
    replications.printed_values,
    inference.term_tests,
    residuals.white_noise,
    polynomials.polynomial_fits,
    polynomials.errors_by_degree,
    polynomials.bias_and_variance,
    smoothing.smoother_weights,
    smoothing.bandwidths,
    validation.cross_validation,
    validation.resampled_errors,
    replications.growing_sample,
]
