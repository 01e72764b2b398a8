"""Multinomial naive Bayes for text.

P(class | post) is proportional to the class's share of the posts, times P(word | class) for each
occurrence of a word. P(word | class) = (n + α) / (N + αV), where the word occurs n times among
the class's N words, and the vocabulary has V words.
X is a NumPy array of counts, posts by words. y holds a label for each post: text or a number.

Save this as student.py, fill it in, and run: chalklab grade text_naive_bayes student.py
"""


class Mine:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        """Estimate the priors, and P(word | class) for each word and class."""
        raise NotImplementedError

    def predict_proba(self, X):
        """Return each class's probability: a row for each row of X, classes in sorted order."""
        raise NotImplementedError

    def predict(self, X):
        """Return the likeliest class of each row of X, as its label in y."""
        raise NotImplementedError
