"""Lecture B: three linear classifiers for the three species of iris.

Each function named here is an item, which a heading of lecture.md can use.
"""

from .exploration import logistic_curve, pair_plots
from .least_squares import masking, one_solve
from .logistic import at_zero, mini_batches, row_loss
from .several_classes import maximum_entropy, one_against_rest, softmax_example
