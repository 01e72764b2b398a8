"""Seeded splits of rows, which keep the classes' shares wherever their sizes allow.

`strata` holds each row's class, or is None where there are no classes.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

Split = tuple[NDArray[np.intp], NDArray[np.intp]]  # the training rows, and the held-out ones


def split_once(rows: int, strata: NDArray[Any] | None, held_out: int, seed: int) -> Split:
    if strata is not None:
        # scikit-learn draws class by class in sorted order, so the labels' spelling would matter.
        _, first, codes = np.unique(strata, return_index=True, return_inverse=True)
        strata = first[codes]
        sizes = _sizes(strata)
        if sizes.min() < 2 or len(sizes) > min(held_out, rows - held_out):
            strata = None
    train, test = train_test_split(
        np.arange(rows), test_size=held_out, random_state=seed, stratify=strata
    )
    return train, test


def split_into_folds(rows: int, strata: NDArray[Any] | None, folds: int, seed: int) -> list[Split]:
    stratified = strata is not None and _sizes(strata).max() >= folds
    splitter = (StratifiedKFold if stratified else KFold)(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # scores are pooled, so a fold may lack a class
        return list(splitter.split(np.arange(rows), strata))


def _sizes(strata: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(strata, return_counts=True)[1]
