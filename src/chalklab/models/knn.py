"""k nearest neighbours: a query takes the vote, or the mean, of the training rows nearest to it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import column_or_1d

from chalklab.arrays import Floats, Indices
from chalklab.errors import SettingError
from chalklab.models._search import votes
from chalklab.models._search.distances import Custom, Distance, Hamming, Minkowski
from chalklab.models._search.distinct import distinct_rows
from chalklab.models._search.index import NeighbourIndex, Neighbours
from chalklab.models.base import Estimator, LikeliestClass, encode_labels
from chalklab.models.tuning import Answers, HasPath, ranked
from chalklab.rules import CALLABLE, POSITIVE, Rule, one_of, whole
from chalklab.seeds import derive_seed

DistanceSetting = str | Callable[[Floats, Floats], float]


class _NearestNeighbours(HasPath, Estimator):
    """What classification and regression share: the training rows and the search among them."""

    _rules: ClassVar[Mapping[str, Rule]] = {
        "k": whole(1),
        "distance": one_of("minkowski", "hamming") | CALLABLE,
        "p": POSITIVE | one_of(math.inf),
    }
    _derived: ClassVar = {"_index", "_labels", "_sizes", "_precedence", "_means"}
    path_setting = "k"

    def __init__(self, k: int = 5, distance: DistanceSetting = "minkowski", p: float = 2.0) -> None:
        self.k = k
        self.distance = distance
        self.p = p

    def kneighbors(self, X: ArrayLike) -> tuple[Floats, Indices]:
        """Return the distances to the k nearest training rows, and their row numbers.

        Both have shape (queries, k), nearest first. Of rows that tie for the last place only some
        fit in, though predictions count them all.
        """
        queries, (k,) = self._query_data(X), self._checked_ks([self.k])
        rows_by_point = np.argsort(self.point_of_row_, kind="stable")
        first_row = np.cumsum(self._index.rows) - self._index.rows

        def list_rows(near: Neighbours) -> list[Floats]:
            """A point that stands for several rows takes a place for each."""
            earlier = np.cumsum(near.rows, axis=0) - near.rows
            places = np.clip(k - earlier, 0, near.rows).astype(np.intp).T.ravel()
            by_point = near.values, first_row[near.points] - earlier
            return [np.repeat(array.T, places).reshape(-1, k) for array in by_point]

        values, starts = self._index.map(list_rows, queries, k)
        with np.errstate(over="ignore"):
            distances = self._index.distance.reported(values)
        return distances, rows_by_point[starts.astype(np.intp) + np.arange(k)]

    def _remember(self, X: Floats, targets: NDArray[Any], labels: Indices | None = None) -> Self:
        self._checked_ks([self.k], len(X))
        self.points_, self.point_of_row_ = distinct_rows(X, labels)
        self.targets_ = targets
        self._prepare()
        return self

    def _prepare(self) -> None:
        distance: Distance = Minkowski(float(self.p))
        if callable(self.distance):
            distance = Custom(self.distance)
        elif self.distance == "hamming":
            distance = Hamming()
        self._index = NeighbourIndex(self.points_, np.bincount(self.point_of_row_), distance)

    def _checked_ks(self, ks: Iterable[int], rows: int | None = None) -> list[int]:
        ks, rows = list(ks), rows or len(self.targets_)
        if not ks or not all(map(self._rules["k"].holds, ks)):
            raise SettingError("k", f"must be one or more whole numbers of at least 1, not {ks}")
        if max(ks) > rows:
            raise SettingError(
                "k",
                f"must be at most the number of training rows (n_samples={rows}), not {max(ks)}",
            )
        return [int(k) for k in ks]


class KNNClassifier(LikeliestClass, ClassifierMixin, _NearestNeighbours):
    """Predict the class that most of the k nearest training rows have.

        P(c | x) = (1/k) Σᵢ wᵢ(x) [yᵢ = c]

    wᵢ is 1 for the k nearest rows and 0 for the rest. Rows that tie for the last places share them
    equally, so the order of the rows never matters.

    Parameters
    ----------
    k : the number of neighbours.
    distance : "minkowski", (Σ|aⱼ − bⱼ|ᵖ)^(1/p); "hamming", the number of features that differ; or
        a function of two rows.
    p : any number above 0. 1 is Manhattan, 2 Euclidean and infinity the largest difference.
    ties : who wins a tied vote: the "nearest" of the tied classes, the one with the higher
        "prior", or a "random" one.
    random_state : the seed of the "random" rule.

    Attributes
    ----------
    classes_ : (classes,) the sorted labels.
    points_ : (points, features) the distinct training rows of each class.
    point_of_row_ : (rows,) each training row's position in `points_`.
    targets_ : (rows,) each training row's position in `classes_`.

    Examples
    --------
    >>> model = KNNClassifier(k=2).fit([[1], [5], [9]], ["pear", "fig", "fig"])
    >>> model.predict([[0], [8]]).tolist()  # at 0 the vote is tied, and the pear is nearer
    ['pear', 'fig']
    >>> model.predict_proba([[5]]).tolist()  # the rows at 1 and 9 share the second place
    [[0.75, 0.25]]
    """

    _rules: ClassVar[Mapping[str, Rule]] = {
        **_NearestNeighbours._rules,
        "ties": one_of("nearest", "prior", "random"),
        "random_state": whole(0),
    }

    def __init__(
        self,
        k: int = 5,
        distance: DistanceSetting = "minkowski",
        p: float = 2.0,
        ties: str = "nearest",
        random_state: int = 0,
    ) -> None:
        super().__init__(k, distance, p)
        self.ties = ties
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Remember X of shape (rows, features) and its labels."""
        X, y = self._training_data(X, y)
        classes, labels = encode_labels(y)
        self._remember(X, labels, labels)
        self.classes_ = classes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each query's class."""
        return self.predict_each_k(X, [self.k])[0]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's share of the vote, with shape (queries, classes).

        The winner of a tied vote gets the next larger float, so that the largest share always
        belongs to the class that `predict` gives.
        """
        return self.predict_proba_each_k(X, [self.k])[0]

    def predict_each_k(self, X: ArrayLike, ks: Iterable[int]) -> NDArray[Any]:
        """`predict` for every k in `ks`, from one search. The shape is (ks, queries)."""
        queries, ks = self._query_data(X), self._checked_ks(ks)

        def winners(near: Neighbours) -> list[Indices]:
            return [winner for _, winner, _ in self._votes(near, ks)]

        return self.classes_[self._index.map(winners, queries, max(ks), len(self.classes_))]

    def predict_proba_each_k(self, X: ArrayLike, ks: Iterable[int]) -> Floats:
        """`predict_proba` for every k in `ks`, from one search: (ks, queries, classes)."""
        queries, ks = self._query_data(X), self._checked_ks(ks)

        def probabilities(near: Neighbours) -> list[Floats]:
            tables = []
            for fractions, winners, tied in self._votes(near, ks):
                fractions[winners[tied], tied] = np.nextafter(fractions[winners[tied], tied], 1)
                tables.append(fractions.T)
            return tables

        return self._index.map(probabilities, queries, max(ks), len(self.classes_))

    def predict_path(self, X: Any, values: Sequence[int]) -> list[Answers]:
        return [(self.decide(table), table) for table in self.predict_proba_each_k(X, values)]

    def _votes(self, near: Neighbours, ks: list[int]) -> Iterator[tuple[Floats, Indices, Indices]]:
        """Yield for each k the vote fractions, (classes, queries), the winners, and the ties."""
        labels = self._labels.take(near.points)
        for k in ks:
            weights, total = near.weights(k)
            fractions = votes.tally(labels, weights, len(self.classes_)) / total
            leaders = fractions == fractions.max(axis=0)
            tied = np.flatnonzero(leaders.sum(axis=0) > 1)
            if len(tied):
                leaders[:, tied] = self._break_ties(leaders.take(tied, axis=1), near.of(tied), k)
            yield fractions, leaders.argmax(axis=0), tied

    def _break_ties(self, leaders: votes.Leaders, near: Neighbours, k: int) -> votes.Leaders:
        """Leave one leader for each query. What a rule leaves tied goes on to the next."""
        if self.ties == "random":
            seed = derive_seed(self.random_state, "tied votes")
            leaders = votes.keep_random(leaders, near.queries, self._precedence, seed)
        if self.ties == "prior":
            leaders = votes.keep_best(leaders, self._sizes[:, None])
        leaders = votes.keep_nearest(leaders, near, self._labels.take(near.points), k)
        return votes.keep_best(leaders, self._precedence[:, None])

    def _prepare(self) -> None:
        super()._prepare()
        self._labels = np.empty(len(self.points_), np.intp)
        self._labels[self.point_of_row_] = self.targets_
        self._sizes = np.bincount(self.targets_)
        self._precedence = votes.class_precedence(self.points_, self.point_of_row_, self.targets_)


class KNNRegressor(RegressorMixin, _NearestNeighbours):
    """Predict the mean target of the k nearest training rows.

        f(x) = (1/k) Σᵢ wᵢ(x) yᵢ

    The weights wᵢ and the settings `k`, `distance` and `p` are those of `KNNClassifier`.

    Attributes
    ----------
    points_ : (points, features) the distinct training rows.
    point_of_row_ : (rows,) each training row's position in `points_`.
    targets_ : (rows,) each training row's target.

    Examples
    --------
    >>> KNNRegressor(k=1).fit([[-1], [1]], [10, 20]).predict([[0], [0.5]]).tolist()
    [15.0, 20.0]
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Remember X of shape (rows, features) and its targets."""
        X, y = self._training_data(X, y, y_numeric=True)
        return self._remember(X, y.astype(float))

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean target around each query."""
        return self.predict_each_k(X, [self.k])[0]

    def predict_each_k(self, X: ArrayLike, ks: Iterable[int]) -> Floats:
        """`predict` for every k in `ks`, from one search. The shape is (ks, queries)."""
        queries, ks = self._query_data(X), self._checked_ks(ks)

        def means(near: Neighbours) -> list[Floats]:
            targets = self._means.take(near.points)
            # A running sum, because `sum` would round differently for a lone query.
            return [
                np.cumsum(weights / total * targets[: len(weights)], axis=0)[-1].copy()
                for weights, total in map(near.weights, ks)
            ]

        return self._index.map(means, queries, max(ks))

    def predict_path(self, X: Any, values: Sequence[int]) -> list[Answers]:
        return [(predicted, None) for predicted in self.predict_each_k(X, values)]

    def _prepare(self) -> None:
        super()._prepare()
        order = np.argsort(self.targets_)  # so that sums round alike in any row order
        points = self.point_of_row_[order]
        self._means = np.bincount(points, self.targets_[order] / self._index.rows[points])


@dataclass(frozen=True)
class KChoice:
    """Errors for each k, averaged over the folds: the share misclassified, or the mean square."""

    best_k: int
    ks: Indices
    training_error: Floats | None
    validation_error: Floats


def choose_k(
    estimator: KNNClassifier | KNNRegressor,
    X: Any,
    y: Any,
    ks: Iterable[int],
    cv: Any,
    *,
    training_error: bool = True,
) -> KChoice:
    """Find the k with the least validation error, from one neighbour search per fold.

    `cv` is as in scikit-learn: a number of folds, a splitter, or (training, validation) row
    numbers. Of equally good ks the smallest wins. The training error takes most of the time, and
    `training_error=False` leaves it out.

    >>> X, y = [[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]
    >>> choice = choose_k(KNNClassifier(), X, y, ks=[1, 3], cv=3)
    >>> choice.best_k, choice.validation_error.tolist()
    (1, [0.0, 0.0])
    """
    from sklearn.model_selection import cross_validate  # slow to import, and seldom needed

    ks, classifies = estimator._checked_ks(ks, len(y)), is_classifier(estimator)

    def errors(model: Any, rows: Any, truth: Any) -> dict[str, float]:
        predicted = model.predict_each_k(rows, ks)
        losses = predicted != truth if classifies else (predicted - truth) ** 2
        return dict(zip(map(str, ks), losses.mean(axis=1), strict=True))

    largest = clone(estimator).set_params(k=max(ks))
    options = {"cv": cv, "return_train_score": training_error, "error_score": "raise"}
    by_fold = cross_validate(largest, X, column_or_1d(y), scoring=errors, **options)

    def mean_errors(part: str) -> Floats:
        return np.mean([by_fold[f"{part}_{k}"] for k in ks], axis=1)

    validation = mean_errors("test")
    best = ranked(dict(sorted(zip(ks, validation, strict=True))))[0]
    return KChoice(best, np.array(ks), mean_errors("train") if training_error else None, validation)
