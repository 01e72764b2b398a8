import numpy as np
from scipy.special import expit  # g(z) = 1 / (1 + exp(-z))


class Logistic:
    def fit(self, X, y, step=0.5, tolerance=1e-7):
        X = np.column_stack([np.ones(len(X)), X])
        self.theta, last_cost = np.zeros(X.shape[1]), np.inf
        for _ in range(100_001):
            h = expit(X @ self.theta)
            cost = -np.mean(np.log(np.where(y == 1, h, 1 - h)))
            if abs(last_cost - cost) <= tolerance:
                break
            self.theta -= step * X.T @ (h - y) / len(y)
            last_cost = cost
        return self

    def predict_proba(self, X):
        h = expit(self.theta[0] + X @ self.theta[1:])
        return np.column_stack([1 - h, h])

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)
