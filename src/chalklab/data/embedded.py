"""The lectures' tables without any file: iris itself, two stand-ins and two simulations."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.data.dataset import Dataset

IRIS_COLUMNS = ["sepal length", "sepal width", "petal length", "petal width", "species"]
PLANE_COLUMNS = ["class", "x1", "x2"]
SINE_ROWS, SINE_FREQUENCY = 100, 100
QUARTIC_ROWS = 20


def iris(seed: int) -> Dataset:
    """Return the UCI version of iris, shuffled because lecture B holds out the last 50 rows."""
    from sklearn.datasets import load_iris

    bunch = load_iris()
    sizes = bunch.data.copy()
    sizes[[34, 37]] = (4.9, 3.1, 1.5, 0.1)  # where UCI differs from Fisher's paper
    table = pd.DataFrame(sizes, columns=IRIS_COLUMNS[:-1])
    table["species"] = bunch.target_names[bunch.target]
    order = np.random.default_rng(seed).permutation(len(table))
    return Dataset(table.iloc[order].reset_index(drop=True), origin="original")


def bayes_nasty(seed: int) -> Dataset:
    """Return 100 points with class 1 in a band along the diagonal, about 30% of them."""
    rng = np.random.default_rng(seed)
    x1, x2 = rng.uniform(-1, 1, (2, 100))
    return _plane(np.abs(x1 - x2 + rng.normal(0, 0.12, 100)) < 0.33, x1, x2)


def classification(seed: int) -> Dataset:
    """Return 20 points, of which the six nearest to the diagonal are class 1."""
    x1, x2 = np.random.default_rng(seed).uniform(-1, 1, (2, 20))
    gap = np.abs(x1 - x2)
    return _plane(gap <= np.sort(gap)[5], x1, x2)


def sine_curve(x: NDArray[np.float64]) -> NDArray[np.float64]:
    return 2 + 0.05 * np.sin(SINE_FREQUENCY * x)


def sine(seed: int) -> Dataset:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, SINE_ROWS)
    return _sample(x, sine_curve(x) + rng.normal(size=len(x)))


def quartic_curve(x: NDArray[np.float64]) -> NDArray[np.float64]:
    return 7 * x**4 - 0.5 * x**2 - 2 * x


def quartic(seed: int) -> Dataset:
    x = np.linspace(-3, 3, QUARTIC_ROWS)
    return _sample(x, quartic_curve(x) + np.random.default_rng(seed).normal(size=len(x)))


def _plane(inside: NDArray[np.bool_], x1: NDArray[np.float64], x2: NDArray[np.float64]) -> Dataset:
    columns = dict(zip(PLANE_COLUMNS, (inside.astype(np.int64), x1, x2), strict=True))
    return Dataset(pd.DataFrame(columns), origin="stand-in")


def _sample(x: NDArray[np.float64], y: NDArray[np.float64]) -> Dataset:
    return Dataset(pd.DataFrame({"x": x, "y": y}), origin="simulated")
