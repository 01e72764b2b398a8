"""The standard errors of least squares.

The parameters have the covariance σ² (XᵀX)⁻¹, where σ² is estimated from the residuals.
X is a NumPy array with a column for each basis function, the constant included. y holds a number
for each row.

Save this as student.py, fill it in, and run: chalklab grade standard_errors student.py
"""


def standard_errors(X, y):
    """Return the standard error of each column's parameter."""
    raise NotImplementedError
