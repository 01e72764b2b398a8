"""The cost of logistic regression.

J(θ) is the mean over the rows of -[y ln h + (1 - y) ln(1 - h)], where h = 1 / (1 + exp(-θ·x)).
X is a NumPy array whose first column is all ones. theta has an entry for each column of X, and y
holds 0 or 1 for each row.

Save this as student.py, fill it in, and run: chalklab grade cost student.py
"""


def cost(theta, X, y):
    """Return J(θ), as one number."""
    raise NotImplementedError
