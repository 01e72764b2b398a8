"""Lecture A: naive Bayes, logistic regression beside it, and k nearest neighbours.

Each function named here is an item, which a heading of lecture.md can use.
"""

from .bayes import misread_rows, nasty_scores, setosa_estimates
from .boundaries import (
    distant_boundary,
    nasty_boundaries,
    setosa_boundaries,
    swapped_axes,
    versicolor_boundaries,
    wrong_labels,
)
from .choices import distances, error_by_k, regression, tie_rules, unit_circles
from .descent import (
    coefficients,
    first_steps,
    long_step,
    moving_boundary,
    oscillation,
    separation,
    unfinished_descents,
)
from .neighbours import lost_rows, missing_edges, nearest_flower, outlier, regions_by_k
