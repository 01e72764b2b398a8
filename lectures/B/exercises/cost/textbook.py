import numpy as np
from scipy.special import expit


def cost(theta, X, y):
    h = expit(X @ theta)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))
