from scipy.special import expit


def gradient(theta, X, y):
    return X.T @ (expit(X @ theta) - y) / len(y)
