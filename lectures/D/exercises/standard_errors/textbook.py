import numpy as np


def standard_errors(X, y):
    inverse = np.linalg.inv(X.T @ X)
    residuals = y - X @ inverse @ X.T @ y
    variance = residuals @ residuals / (len(y) - X.shape[1])
    return np.sqrt(variance * np.diag(inverse))
