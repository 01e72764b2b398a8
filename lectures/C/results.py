"""Lecture C: baselines for text challenges, and naive Bayes from one word to a classifier.

Each function named here is an item, which a heading of lecture.md can use.
"""

from .challenges import jurisdictions, named_labels, unnamed_labels
from .classifiers import whole_posts, zero_products
from .words import exchanged_priors, one_word, several_words, word_box
