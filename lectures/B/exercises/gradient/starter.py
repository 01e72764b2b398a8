"""The gradient of the cost of logistic regression.

∇J(θ) is the mean over the rows of (h - y) x, where h = 1 / (1 + exp(-θ·x)).
X is a NumPy array whose first column is all ones. theta has an entry for each column of X, and y
holds 0 or 1 for each row.

Save this as student.py, fill it in, and run: chalklab grade gradient student.py
"""


def gradient(theta, X, y):
    """Return ∇J(θ), with an entry for each entry of theta."""
    raise NotImplementedError
