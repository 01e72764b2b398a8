"""Lecture A: naive Bayes, logistic regression beside it, and k nearest neighbours."""

from chalklab.lectures.bayes_and_neighbours import bayes, boundaries, choices, descent, neighbours

ITEMS = [
    bayes.setosa_estimates,
    boundaries.setosa_boundaries,
    boundaries.versicolor_boundaries,
    boundaries.nasty_boundaries,
    descent.coefficients,
    descent.moving_boundary,
    descent.oscillation,
    descent.unfinished_descents,
    bayes.nasty_scores,
    neighbours.nearest_flower,
    neighbours.outlier,
    neighbours.regions_by_k,
    neighbours.lost_rows,
    choices.error_by_k,
    choices.regression,
    choices.distances,
    choices.tie_rules,
]
