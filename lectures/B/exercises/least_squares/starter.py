"""Least squares on the indicator matrix.

Each class gets a column that is 1 in its own rows and 0 in the others, and a linear fit to it.
X is a NumPy array with a column for each feature. y holds a label for each row: text or a number.

Save this as student.py, fill it in, and run: chalklab grade least_squares student.py
"""


class Mine:
    def fit(self, X, y):
        """Fit every class's column by least squares, with an intercept and no penalty."""
        raise NotImplementedError

    def predict(self, X):
        """Return the class with the largest fitted score for each row of X, as its label in y."""
        raise NotImplementedError
