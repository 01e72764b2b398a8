import numpy as np


class NearestNeighbours:
    def __init__(self, k=5):
        self.k = k

    def fit(self, X, y):
        self.X, self.y, self.classes = X, y, np.unique(y)
        return self

    def predict_proba(self, X):
        distances = np.sqrt(((X[:, None] - self.X) ** 2).sum(axis=2))
        nearest = distances.argsort(axis=1)[:, : self.k]
        votes = self.y[nearest][:, :, None] == self.classes
        return votes.mean(axis=1)

    def predict(self, X):
        return self.classes[self.predict_proba(X).argmax(axis=1)]
