"""Lecture A."""

from chalklab.lectures.bayes_and_neighbours import bayes, descent

ITEMS = [bayes.setosa_estimates, bayes.nasty_estimates, descent.coefficients]
