"""Digits: against NIST's certified values, and against exact rational arithmetic."""

import re
from fractions import Fraction

import numpy as np
import pytest

from chalklab.models import LinearModel
from chalklab.models._solvers import compensated

NIST_DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1}
NIST_DEGREES |= {f"Wampler{number}": 5 for number in range(1, 6)}


def digits(found, true):
    """NIST's log relative error, which is the absolute error where the true value is 0."""
    errors = np.abs(found - true) / np.where(true == 0, 1, np.abs(true))
    return -np.log10(max(errors.max(), 1e-16))


def read_nist(path):
    certified = re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)", path.read_text("ascii"), re.MULTILINE)
    table = np.loadtxt(path, skiprows=60)
    return table[:, 1:], table[:, 0], *np.array(certified, dtype=float).T


@pytest.mark.parametrize("name", NIST_DEGREES)
def test_twelve_digits_on_nist_in_any_row_order(shared_data, name):
    X, y, params, stderr = read_nist(shared_data / "nist" / f"{name}.dat")
    rng = np.random.default_rng(0)
    for order in [np.arange(len(y)), *(rng.permutation(len(y)) for _ in range(20))]:
        model = LinearModel(NIST_DEGREES[name], fit_intercept="NoInt" not in name)
        model.fit(X[order], y[order])
        assert digits(model.params_, params) >= 12
        assert digits(model.stderr_, stderr) >= 12


def exact_polynomial_fit(x, y, weights, degree):
    """Solve the normal equations in fractions, by Gauss–Jordan elimination."""
    x, y, weights = (np.array([Fraction(v) for v in values]) for values in (x, y, weights))
    A = np.column_stack([x**power for power in range(degree + 1)])
    table = np.column_stack([A.T * weights @ A, A.T * weights @ y, np.eye(degree + 1, dtype=int)])
    for pivot in range(degree + 1):
        row = table[pivot] / table[pivot, pivot]
        table = table - np.outer(table[:, pivot], row)
        table[pivot] = row
    params = table[:, degree + 1]
    variance = weights @ (y - A @ params) ** 2 / (len(x) - degree - 1)
    return params.astype(float), np.sqrt(
        (variance * table[:, degree + 2 :].diagonal()).astype(float)
    )


@pytest.mark.parametrize("seed", range(40))
def test_twelve_digits_whatever_the_offset_unit_noise_and_weights(seed):
    rng = np.random.default_rng(seed)
    degree, t = rng.integers(1, 7), rng.uniform(-1, 1, 25)
    x = (t + rng.choice([0, 3, 2000, 1e6])) * 10.0 ** rng.integers(-6, 7)
    y = np.polyval(rng.normal(size=degree + 1), t) + rng.choice([0, 1e8])
    y += rng.normal(size=25) * rng.choice([1e-6, 1, 1e6])
    weights = rng.uniform(0.1, 10, 25) if seed % 2 else np.ones(25)
    params, stderr = exact_polynomial_fit(x, y, weights, degree)
    model = LinearModel(degree).fit(x[:, None], y, weights if seed % 2 else None)
    assert digits(model.params_, params) >= 12
    assert digits(model.stderr_, stderr) >= 12


def test_extra_precision_holds_across_blocks():
    # Whole numbers below 2**53, with a noise whose pairs cancel: every parameter is exactly 1.
    x = np.tile(np.arange(21.0), 4000)
    y = np.polyval(np.ones(6), x) + np.repeat([1e7, -1e7], len(x) // 2)
    assert digits(LinearModel(5).fit(x[:, None], y).params_, np.ones(6)) >= 12


@pytest.mark.parametrize(
    ("pair", "exact"), [(compensated.two_sum, np.add), (compensated.two_product, np.multiply)]
)
def test_value_and_remainder_are_exact(pair, exact):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 200)) * 10.0 ** rng.integers(-9, 9, (2, 200))
    fractions = np.frompyfunc(Fraction, 1, 1)
    value, remainder = map(fractions, pair(a, b))
    assert (value + remainder == exact(fractions(a), fractions(b))).all()
