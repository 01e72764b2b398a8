import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from chalklab.models._search import algorithms as search
from chalklab.models._search.distances import Minkowski
from chalklab.models._search.distinct import distinct_rows

SHAPES = {
    "normal": lambda X, rng: X,
    "offset": lambda X, rng: X + 1.7e9,
    "mixed scales": lambda X, rng: X * np.logspace(-6, 6, X.shape[1]),
    "heavy tails": lambda X, rng: X / rng.normal(size=(len(X), 1)) ** 4,
    "clusters beyond float32": lambda X, rng: X + 1e5 * rng.integers(2, size=(len(X), 1)),
    "clusters beyond float64": lambda X, rng: X + 1e10 * rng.integers(2, size=(len(X), 1)),
    "thin sphere": lambda X, rng: X / np.linalg.norm(X, axis=1, keepdims=True) + X * 1e-9,
    "one wild point": lambda X, rng: np.vstack([X[:-1], X[-1] * 1e25]),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [1, 6, 700])
def test_filter_loses_no_neighbour(shape, width, monkeypatch):
    monkeypatch.setattr(search, "MAX_CANDIDATES", 2**15)  # so that every fallback is reached
    monkeypatch.setattr(search, "TILE_NUMBERS", 0 if width == 6 else search.TILE_NUMBERS)
    rng = np.random.default_rng(width)
    queries, points = np.split(SHAPES[shape](rng.normal(size=(5030, 10)), rng), [30])
    queries[0], queries[1] = 0, points[0]
    values, found = search.FilterAndRefine(points, Minkowski(2), np.float32).nearest(queries, width)
    table = cdist(queries, points)
    np.testing.assert_allclose(values, np.sort(table, axis=1)[:, :width], rtol=1e-14)
    np.testing.assert_allclose(values, np.take_along_axis(table, found, axis=1), rtol=1e-14)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [1, 6, 700])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e280])
def test_tree_loses_no_neighbour(shape, width, unit):
    rng = np.random.default_rng(width)
    queries, points = np.split(SHAPES[shape](rng.normal(size=(2030, 3)), rng), [30])
    queries[0], queries[1] = 0, points[0]
    unit = 2.0 ** round(np.log2(unit))  # so that scaling rounds nothing
    with np.errstate(over="ignore"):
        values, found = search.TreeSearch(points * unit, Minkowski(2)).nearest(
            queries * unit, width
        )
    table = cdist(queries, points)
    np.testing.assert_allclose(values / unit, np.sort(table, axis=1)[:, :width], rtol=1e-14)
    np.testing.assert_allclose(values / unit, np.take_along_axis(table, found, axis=1), rtol=1e-14)


@pytest.mark.slow
def test_tree_leaves_no_thread_that_a_fork_would_wait_for():
    script = """
import os, numpy as np
from chalklab.models import KNNRegressor
X = np.random.default_rng(0).normal(size=(1000, 2))
model, threads = KNNRegressor().fit(X, X[:, 0]), os.listdir("/proc/self/task")
model.predict(X[:300])
assert os.listdir("/proc/self/task") == threads
"""
    if not Path("/proc/self/task").exists():
        pytest.skip("only Linux's build of the tree has threads")
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("count", [50, 800, 803])
@pytest.mark.parametrize("decimals", [0, 9])
def test_brute_force_loses_no_neighbour(count, decimals):
    points = np.random.default_rng(count).normal(size=(count, 3)).round(decimals)
    values, found = search.BruteForce(points, Minkowski(1)).nearest(points, 6)
    table = cdist(points, points, "cityblock")
    np.testing.assert_array_equal(values, np.sort(table, axis=1)[:, :6])
    np.testing.assert_array_equal(values, np.take_along_axis(table, found, axis=1))
    assert np.diff(np.sort(found, axis=1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_distinct_rows_agrees_with_numpy(seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1e300, -2.5, -0.0, 0.0, 5e-324, 1, 256], size=(200, 3))
    X[:50, 0] = rng.normal(size=50)
    expected_points, expected_positions = np.unique(X, axis=0, return_inverse=True)
    points, positions = distinct_rows(X)
    np.testing.assert_array_equal(points, expected_points)
    np.testing.assert_array_equal(positions, expected_positions.ravel())
