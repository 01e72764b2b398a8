"""A quick linear fit, for the guards that must look at the noise and not at the target itself."""

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.features.roles import as_numbers
from chalklab.parallel import one_blas_thread

MAX_ROWS, MAX_COLUMNS = 20_000, 200


def spaced_rows(count: int) -> Indices:
    return np.arange(0, count, -(-count // MAX_ROWS))


def standardised(numbers: pd.DataFrame) -> Floats:
    """Return as many columns as the rows can bear, with a gap as the mean."""
    X = pd.DataFrame(as_numbers(numbers.iloc[:, : min(MAX_COLUMNS, len(numbers) // 5)]))
    return np.nan_to_num(((X - X.mean()) / X.std()).to_numpy(float), posinf=0, neginf=0)


def basis_of(X: Floats) -> Floats:
    """Return orthonormal columns that span X and a constant."""
    X = np.c_[np.ones(len(X)), X]
    with one_blas_thread():
        spreads, axes = np.linalg.eigh(X.T @ X)
        is_kept = spreads > 1e-9 * spreads[-1]
        return X @ (axes[:, is_kept] / np.sqrt(spreads[is_kept]))


def residuals_of(y: Floats, basis: Floats) -> Floats:
    centred = y - y.mean()
    return centred - basis @ (centred @ basis)
