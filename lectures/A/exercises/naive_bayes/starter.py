"""Gaussian naive Bayes.

P(class | x) is proportional to the class's prior times a normal density for each feature.
X is a NumPy array with a column for each feature. y holds a label for each row: text or a number.

Save this as student.py, fill it in, and run: chalklab grade naive_bayes student.py
"""


class Mine:
    def fit(self, X, y):
        """Estimate each class's prior, and each feature's mean and deviation (divisor n) in it."""
        raise NotImplementedError

    def predict_proba(self, X):
        """Return each class's probability: a row for each row of X, classes in sorted order."""
        raise NotImplementedError

    def predict(self, X):
        """Return the likeliest class of each row of X, as its label in y."""
        raise NotImplementedError
