"""k nearest neighbours. A time covers fitting and predicting."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from benchmarks.harness import Case, Growth, size_of
from chalklab.models.knn import KNNClassifier, KNNRegressor, choose_k

K = 5  # odd, with two classes, so that no vote ties and the libraries must agree
Data = tuple[np.ndarray, np.ndarray, np.ndarray]


def sample(rows: int, features: int, queries: int) -> Data:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = (X[:, 0] + rng.normal(size=rows) > 0).astype(int)
    return X, y, rng.normal(size=(queries, features))


def on_grid(X: np.ndarray, y: np.ndarray) -> Data:
    axes = np.linspace(X.min(axis=0) - 0.5, X.max(axis=0) + 0.5, 200).T
    return X, y, np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)


def answers(model: Any, X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return model.fit(X, y).predict(queries)


def with_pykdtree(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return y[KDTree(X).query(queries, K)[1]].sum(axis=1) > K / 2


def with_faiss(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return y[faiss.knn(queries.astype(np.float32), X.astype(np.float32), K)[1]].sum(axis=1) > K / 2


def nearly_equal(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """For peers that break ties by row order, or round to float32."""
    return bool(np.mean(ours == theirs) > 0.99)


def against(
    work: str,
    data: Data,
    peer: Any,
    name: str = "scikit-learn",
    ours: Any = None,
    target: float | None = 1,
    agree: Callable[[Any, Any], bool] = np.allclose,
) -> Case:
    theirs = peer if callable(peer) else partial(answers, peer)
    run = partial(answers, ours or KNNClassifier(K), *data)
    return Case(work, name, run, partial(theirs, *data), agree, target, size_of(*data))


def choosing_k(training_error: bool) -> Case:
    X, y, _ = sample(10_000, 8, 0)
    ks, folds = list(range(1, 31)), KFold(5)
    peer = KNeighborsClassifier(algorithm="brute")
    grid = GridSearchCV(peer, {"n_neighbors": ks}, cv=folds, refit=False, n_jobs=2)
    grid.set_params(return_train_score=training_error)
    return Case(
        f"Choosing k in 1…30, 5 folds, 10,000 × 8{', with training error' * training_error}",
        "GridSearchCV",
        lambda: choose_k(KNNClassifier(), X, y, ks, folds, training_error=training_error),
        lambda: grid.fit(X, y).cv_results_["mean_test_score"],
        # An even k can tie, and scikit-learn then goes by label.
        lambda ours, theirs: np.allclose(ours.validation_error[::2], 1 - theirs[::2]),
        target=40,
    )


def cases() -> Iterator[Case]:
    tree = KNeighborsClassifier(K, algorithm="kd_tree", n_jobs=2)
    brute = partial(KNeighborsClassifier, K, algorithm="brute")

    work, data = "5-NN, 100,000 × 2, 250,000 queries", sample(100_000, 2, 250_000)
    yield against(work, data, tree, target=3)
    yield against(work, data, with_pykdtree, "pykdtree", target=None)
    peer = KNeighborsRegressor(K, algorithm="kd_tree", n_jobs=2)
    yield against(work.replace(",", " regression,", 1), data, peer, ours=KNNRegressor(K))

    work, data = "5-NN, 50,000 × 64, 5,000 queries", sample(50_000, 64, 5_000)
    yield against(work, data, brute(), target=2)
    yield against(work, data, with_faiss, "faiss (float32)", target=None, agree=nearly_equal)
    yield against("5-NN, 40,000 × 96, 4,000 queries", sample(40_000, 96, 4_000), brute(), target=2)
    yield against("5-NN, 20,000 × 30, 5,000 queries", sample(20_000, 30, 5_000), brute())
    yield against("5-NN, 5,000 × 500, 1,000 queries", sample(5_000, 500, 1_000), brute())
    work, data = "5-NN, Manhattan, 10,000 × 30, 1,000 queries", sample(10_000, 30, 1_000)
    yield against(work, data, brute(p=1), ours=KNNClassifier(K, p=1))

    X, y = load_iris(return_X_y=True)
    work = "5-NN, iris petals, 200 × 200 grid"
    yield against(work, on_grid(X[:, 2:], y == 0), brute(), agree=nearly_equal)
    yield against("5-NN, 20 × 2, 200 × 200 grid", on_grid(*sample(20, 2, 0)[:2]), brute())

    yield choosing_k(training_error=False)
    yield choosing_k(training_error=True)


def growths() -> Iterator[Growth]:
    def prepare(features: int, queries: int | None, rows: int) -> Callable[[], Any]:
        return partial(answers, KNNClassifier(K), *sample(rows, features, queries or rows))

    yield Growth(
        "5-NN in 2-D, as many queries as rows", 30_000, partial(prepare, 2, None), "n log n"
    )
    yield Growth("5-NN in 64-D, 1,000 queries", 10_000, partial(prepare, 64, 1_000), "n")
