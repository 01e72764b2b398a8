"""Lecture B: three linear classifiers for the three species of iris."""

from chalklab.lectures.linear_classifiers import least_squares, logistic, looks, several_classes

ITEMS = [
    looks.pair_plots,
    looks.logistic_curve,
    logistic.at_zero,
    logistic.mini_batches,
    several_classes.softmax_example,
    several_classes.one_against_rest,
    least_squares.one_solve,
    least_squares.masking,
]
