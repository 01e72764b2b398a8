import numpy as np


class NaiveBayes:
    def fit(self, X, y):
        self.classes = np.unique(y)
        groups = [X[y == c] for c in self.classes]
        self.priors = np.array([len(g) / len(X) for g in groups])
        self.means = np.array([g.mean(axis=0) for g in groups])
        self.stds = np.array([g.std(axis=0) for g in groups])  # divisor n
        return self

    def predict_proba(self, X):
        z = (X[:, None] - self.means) / self.stds  # rows, classes, features
        log_density = -(z**2) / 2 - np.log(self.stds * np.sqrt(2 * np.pi))
        score = np.log(self.priors) + log_density.sum(axis=2)
        joint = np.exp(score - score.max(axis=1, keepdims=True))
        return joint / joint.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes[self.predict_proba(X).argmax(axis=1)]
