import numpy as np


class LeastSquares:
    def fit(self, X, y):
        self.classes = np.unique(y)
        Y = (y[:, None] == self.classes).astype(float)  # indicator matrix
        X = np.column_stack([np.ones(len(X)), X])
        self.theta = np.linalg.solve(X.T @ X, X.T @ Y)  # every class at once
        return self

    def predict(self, X):
        scores = self.theta[0] + X @ self.theta[1:]
        return self.classes[scores.argmax(axis=1)]
