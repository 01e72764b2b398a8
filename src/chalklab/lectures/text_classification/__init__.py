"""Lecture C: baselines for text challenges, and naive Bayes from one word to a classifier."""

from chalklab.lectures.text_classification import challenges, classifiers, words

ITEMS = [
    challenges.jurisdictions,
    challenges.named_labels,
    challenges.unnamed_labels,
    words.one_word,
    words.word_box,
    words.several_words,
    classifiers.zero_products,
    classifiers.whole_posts,
]
