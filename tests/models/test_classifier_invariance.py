"""Where the mathematics says that an answer does not depend on something, ours does not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from chalklab.models import (
    GaussianNaiveBayes,
    LeastSquaresClassifier,
    LogisticRegression,
    TextNaiveBayes,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

UNIT_FREE = [
    GaussianNaiveBayes(),
    LeastSquaresClassifier(),
    LogisticRegression(),
    LogisticRegression(degree=2, multi_class="one_vs_rest"),
]
PENALISED = [LeastSquaresClassifier(l2=2), LogisticRegression(l2=2)]
ALL = [*UNIT_FREE, *PENALISED, TextNaiveBayes(), TextNaiveBayes("bernoulli", alpha=0)]


@pytest.fixture(params=["plain", "collinear", "wide"])
def data(request):
    """Training rows, labels and queries: whole numbers, so that an offset rounds nothing."""
    random = np.random.default_rng(0)
    rows, features = (12, 20) if request.param == "wide" else (700, 4)
    y = random.permutation(rows) % 3
    X = random.poisson(4.0 + y[:, None], (rows, features)).astype(float)
    if request.param == "collinear":
        X = np.column_stack([X, 50 - X[:, 0] - X[:, 1], np.full(rows, 3)])
    return X, y, random.poisson(5, (20, X.shape[1])).astype(float)


def answers(model, X, y, queries):
    model = clone(model).fit(X, y)
    method = model.predict_proba if hasattr(model, "predict_proba") else model.decision_function
    return method(queries)


@pytest.mark.parametrize("model", ALL, ids=str)
def test_row_order_and_label_spelling(model, data):
    X, y, queries = data
    order, names = np.random.default_rng(1).permutation(len(y)), np.array(["z", "None", "1"])
    renamed = answers(model, X[order], names[y[order]], queries)
    assert_allclose(renamed[:, ::-1], answers(model, *data), atol=1e-7)


@pytest.mark.parametrize("model", UNIT_FREE + PENALISED, ids=str)
def test_offsets(model, data):
    X, y, queries = data
    offsets = np.resize([1.7e9, -2000, 0], X.shape[1])
    shifted = answers(model, X + offsets, y, queries + offsets)
    assert_allclose(shifted, answers(model, *data), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("model", PENALISED, ids=str)
def test_an_offset_among_sparse_features(model):
    words, y = sparse.random_array((300, 9_000), density=0.01, rng=0), np.arange(300) % 3
    seconds = np.random.default_rng(0).poisson(4.0 + y)[:, None]
    near, far = (sparse.hstack([words, seconds + start], format="csr") for start in (0, 1.7e9))
    assert_allclose(answers(model, far, y, far), answers(model, near, y, near), atol=1e-4)


@pytest.mark.parametrize("model", UNIT_FREE, ids=str)
def test_units(model, data):
    X, y, queries = data
    power = 200 / getattr(model, "degree", 1) ** 2
    units = np.resize([10**power, -3.7, 10**-power], X.shape[1])
    assert_allclose(answers(model, X * units, y, queries * units), answers(model, *data), atol=1e-7)


@pytest.mark.parametrize("model", ALL, ids=str)
def test_batch_size(model, data):
    X, y, queries = data
    together = answers(model, X, y, np.tile(queries, (1_000, 1)))
    assert_allclose(together[-1:], answers(model, X, y, queries[-1:]), atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("model", [*PENALISED, TextNaiveBayes("presence")], ids=str)
def test_many_sparse_queries_get_the_dense_answers(model):
    queries = sparse.random_array((40_000, 30), density=0.5, format="csr", rng=0)
    training = queries[:90], np.arange(90) % 3
    expected = answers(model, *training, queries.toarray())
    assert_allclose(answers(model, *training, queries), expected, atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "shape", "density"),
    [
        (GaussianNaiveBayes(), (30_000, 20), 1),
        *((model, (30_000, 20), 1) for model in PENALISED),
        *((model, (150, 3_000), 1) for model in PENALISED),
        *((model, (500, 20_000), 0.01) for model in PENALISED),
    ],
    ids=str,
)
def test_thread_count_changes_no_bit(model, shape, density, monkeypatch):
    X = sparse.random_array(shape, density=density, format="csr", rng=0)
    X, y = X.toarray() if density == 1 else X, np.arange(shape[0]) % 3
    results = []
    for threads in (1, 3):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            results.append(answers(model, X, y, X).tobytes())
    assert results[0] == results[1]
