"""Lecture D: least squares as a statistical model, its tests, and how to judge its error.

Each function named here is an item, which a heading of lecture.md can use.
"""

from .inference import many_tests, sine_fits, sine_sample, term_tests
from .polynomials import bias_and_variance, errors_by_degree, fresh_divisor, polynomial_fits
from .replications import detection, growing_sample, printed_values
from .residuals import white_noise
from .smoothing import bandwidths, kernels, smoother_weights
from .validation import cross_validation, resampled_errors
