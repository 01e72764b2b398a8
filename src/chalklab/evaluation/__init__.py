"""Scores, resampling, model comparison, tests of fit and the claims check."""
