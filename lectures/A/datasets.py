"""Iris itself and two stand-ins, for use without any file, and readers of the originals."""

from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.arrays import Floats
from chalklab.data.dataset import Dataset
from chalklab.data.loading import read_dataset
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError

IRIS_COLUMNS = ["sepal length", "sepal width", "petal length", "petal width", "species"]
PLANE_COLUMNS = ["class", "x1", "x2"]


def iris(seed: int) -> Dataset:
    """Return the UCI version of iris, shuffled because lecture B holds out the last 50 rows."""
    # The file behind load_iris, since importing scikit-learn takes most of a second.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/iris.csv")
    heading, *lines = path.read_text().splitlines()
    rows = np.loadtxt(lines, delimiter=",")
    sizes, species = rows[:, :-1], np.array(heading.split(",")[2:])
    sizes[[34, 37]] = (4.9, 3.1, 1.5, 0.1)  # where UCI differs from Fisher's paper
    table = pd.DataFrame(sizes, columns=IRIS_COLUMNS[:-1])
    table["species"] = species[rows[:, -1].astype(int)]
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


def read_iris(path: Path, source: Source) -> Dataset:
    dataset = _named(path, source, IRIS_COLUMNS)
    species = dataset.table["species"].astype("str").str.lower().str.removeprefix("iris-")
    return replace(dataset, table=dataset.table.assign(species=species))


def read_bayes_nasty(path: Path, source: Source) -> Dataset:
    return _named(path, source, PLANE_COLUMNS)


read_classification = read_bayes_nasty


def _plane(inside: NDArray[np.bool_], x1: Floats, x2: Floats) -> Dataset:
    columns = dict(zip(PLANE_COLUMNS, (inside.astype(np.int64), x1, x2), strict=True))
    return Dataset(pd.DataFrame(columns), origin="stand-in")


def _named(path: Path, source: Source, columns: list[str]) -> Dataset:
    """Read a file that has no header under our own column names."""
    dataset = read_dataset(path, source)
    if dataset.table.shape[1] != len(columns):
        raise ChalklabError(
            f"{path} has {dataset.table.shape[1]} columns, but the lecture's file has "
            f"{len(columns)}: {', '.join(columns)}. Remove it to use the embedded data."
        )
    return replace(dataset, table=dataset.table.set_axis(columns, axis="columns"))
