"""Logistic regression for two classes.

P(1 | x) = 1 / (1 + exp(-(θ₀ + θ₁x₁ + …))), where θ minimises the mean cross-entropy, with no
penalty. Any solver will do that brings the probabilities within 0.01 of the optimum's.
X is a NumPy array with a column for each feature, each of a size near 1. y holds 0 or 1.

Save this as student.py, fill it in, and run: chalklab grade logistic student.py
"""


class Mine:
    def fit(self, X, y):
        """Find θ, the intercept included. Gradient descent with a step of 0.1 is enough."""
        raise NotImplementedError

    def predict_proba(self, X):
        """Return P(0 | x) and P(1 | x), in a row for each row of X."""
        raise NotImplementedError

    def predict(self, X):
        """Return 0 or 1 for each row of X."""
        raise NotImplementedError
