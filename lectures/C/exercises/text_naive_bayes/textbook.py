import numpy as np


class TextNaiveBayes:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):  # X counts each word in each post
        self.classes = np.unique(y)
        self.priors = np.array([np.mean(y == c) for c in self.classes])
        n = np.array([X[y == c].sum(axis=0) for c in self.classes])
        n = n + self.alpha
        self.likelihoods = n / n.sum(axis=1, keepdims=True)  # P(word | class)
        return self

    def predict_proba(self, X):
        score = np.log(self.priors) + X @ np.log(self.likelihoods).T
        joint = np.exp(score - score.max(axis=1, keepdims=True))
        return joint / joint.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes[self.predict_proba(X).argmax(axis=1)]
