"""k nearest neighbours.

The k training rows nearest in Euclidean distance have one vote each. Features are not rescaled,
and a tied vote may go to any of the tied classes.
X is a NumPy array with a column for each feature. y holds a label for each row: text or a number.

Save this as student.py, fill it in, and run: chalklab grade knn student.py
"""


class Mine:
    def __init__(self, k=5):
        self.k = k

    def fit(self, X, y):
        """Keep the training rows."""
        raise NotImplementedError

    def predict_proba(self, X):
        """Return each class's share of the votes, classes in sorted order. You may delete this."""
        raise NotImplementedError

    def predict(self, X):
        """Return the class with the most votes for each row of X, as its label in y."""
        raise NotImplementedError
