"""Design matrices: the training rows in coordinates where a fit is quick and accurate.

Solvers work on weights W, (models, coordinates), and ask a design for four things:

    scores(W)            W·Z, (models, rows)
    back_project(W, f)   f(W·Z)·Zᵀ: a gradient if f gives residuals
    penalise(W)          the gradient of the lecture's penalty, λ/2 · Σθ²
    centred_theta(W)     W as a polynomial in x − origin
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, sparse

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.models._solvers.blocks import block_rows, sum_blocks
from chalklab.models._solvers.linalg import condition, dense, robust_scale
from chalklab.models._solvers.matrix_free import (
    DualDesign,
    PrimalDesign,
    Response,
    matrix_free_design,
)
from chalklab.models.polynomial import MAX_TERMS, expand, monomials, multiply_out
from chalklab.parallel import map_blocks

MAX_DENSE_COPY = 2**21  # sparse input with no more cells than this is treated as dense
MIN_SPARSE_SIDE = 200  # rows and features; a smaller matrix is quicker to factorise
SAMPLE_ROWS = 256  # enough to find a feature's rough origin and unit
RANK_TOLERANCE = 1e-13  # a singular value below this share of the largest is rounding error


@dataclass
class DenseDesign:
    """A centred, scaled copy of the terms, rotated too if they are nearly collinear."""

    Z: Floats  # (coordinates, rows)
    gram: Floats  # Z·Zᵀ
    penalty: Floats  # (coordinates, coordinates)
    origin: Floats
    centred_theta: Callable[[Floats], Floats]
    condition: float = 1.0  # of gram + penalty
    undetermined_terms: Any = False  # for each term, whether θ can change with no score changing

    @property
    def shape(self) -> tuple[int, ...]:
        return self.Z.shape

    def scores(self, W: Floats) -> Floats:
        return W @ self.Z

    def back_project(self, W: Floats, respond: Response) -> Floats:
        """Return respond(W·Z)·Zᵀ, reading each block of Z from memory once."""

        def work(rows: slice) -> Floats:
            return respond(W @ self.Z[:, rows], rows) @ self.Z[:, rows].T

        return sum_blocks(work, self.shape[1], 2 * block_rows(len(self.Z) + len(W)))

    def penalise(self, W: Floats) -> Floats:
        return W @ self.penalty


DesignMatrix = DenseDesign | PrimalDesign | DualDesign


def make_design(X: Any, degree: int, l2: float, max_condition: float) -> DesignMatrix:
    """Choose the design that suits `X`. See `dense_design` for `max_condition`."""
    rows, features = X.shape
    if degree > 1:
        monomials(features, degree)  # refuses too many terms before anything is copied
        return dense_design(dense(X), degree, l2, max_condition)
    mostly_zero = sparse.issparse(X) and (
        rows * features > max(MAX_DENSE_COPY, 2 * X.nnz)
        # On short texts, factorising costs far more than a penalised fit's iterations.
        or (l2 > 0 and min(rows, features) > MIN_SPARSE_SIDE and rows * features > 20 * X.nnz)
    )
    if not mostly_zero and features <= min(rows, MAX_TERMS):
        return dense_design(dense(X), degree, l2, max_condition)
    if not mostly_zero and rows <= MAX_TERMS:
        return _wide_design(dense(X), l2, max_condition)
    return matrix_free_design(X, l2)


def dense_design(X: Floats, degree: int, l2: float, max_condition: float) -> DenseDesign:
    """Copy the terms; rotate them if their scaled Gram matrix is worse than `max_condition`."""
    origin, unit = robust_scale(X, SAMPLE_ROWS if degree == 1 else len(X))
    terms = monomials(len(origin), degree)
    Z = np.empty((len(terms), len(X)))
    shift, scale = np.append(0, origin)[:, None], np.append(1, 1 / unit)[:, None]

    def fill(rows: slice) -> Floats:
        block = Z[:, rows]
        with np.errstate(over="ignore", invalid="ignore"):
            if degree == 1:
                block[0], block[1:] = 1, X[rows].T
                block -= shift
                block *= scale
            else:
                block[:] = expand((X[rows] - origin) / unit, degree).T
            return block @ block.T

    gram = sum_blocks(fill, len(X), block_rows(len(Z), fewest=512))
    with np.errstate(all="ignore"):
        units = expand([unit], degree)[0]
        # Row i of `root` is √λ times the θ, less its intercept, that coordinate i stands for.
        root = multiply_out(np.diag(np.sqrt(l2) / units), origin, degree)[:, 1:]
        penalty = root @ root.T
    if not (np.isfinite(gram).all() and np.isfinite(penalty).all() and np.isfinite(units).all()):
        raise ChalklabError(
            f"The features are too large or small for degree {degree}: rescale them."
        )
    design = DenseDesign(Z, gram, penalty, origin, lambda W: W / units, condition(gram + penalty))
    # The penalty on a polynomial cancels heavily, which no solver can mend.
    if design.condition <= (max_condition if degree == 1 else min(max_condition, 1e5)):
        return design
    offsets = [np.abs(origin / unit)[list(term)].sum() for term in terms]
    return _orthonormalised(design, root, np.array(offsets), degree)


def _orthonormalised(
    design: DenseDesign, root: Floats, offsets: Floats, degree: int
) -> DenseDesign:
    """Make the coordinates orthonormal by QR and SVD, and drop the null space.

    Among equally good fits this picks the shortest in standard units, whatever the features' own.
    """
    Z, (size, rows) = design.Z, design.shape
    means = np.append(0, design.gram[0, 1:] / rows)
    Z -= means[:, None]
    block = block_rows(size, fewest=8 * size)
    triangles = map_blocks(lambda part: np.linalg.qr(Z[:, part].T, mode="r"), rows, block)
    stack = np.vstack([*triangles, root.T, np.zeros(size)])  # never fewer rows than columns
    norms = np.linalg.norm(stack, axis=0)
    norms[norms == 0] = 1
    _, singular_values, axes = np.linalg.svd(stack / norms, full_matrices=False)
    # A large offset has cost a feature digits, so a copy in other units matches less exactly.
    uncertainty = (
        np.finfo(float).eps * offsets * np.sqrt(rows) / norms * (design.gram.diagonal() > 0)
    )
    kept = singular_values > np.clip(
        4 * np.abs(axes) @ uncertainty, RANK_TOLERANCE * singular_values[0], 1e-4
    )
    basis = axes[kept] / singular_values[kept, None] / norms
    basis[:, design.gram.diagonal() + design.penalty.diagonal() == 0] = 0
    penalties = np.zeros(len(basis))
    if root.any():  # rotate once more, to make the penalty diagonal
        rotation, roots, _ = np.linalg.svd(basis @ root)
        basis, penalties[: len(roots)] = rotation.T @ basis, roots**2

    def rotate(part: slice) -> Floats:
        Z[: len(basis), part] = rotated = basis @ Z[:, part]
        return rotated @ rotated.T

    gram = sum_blocks(rotate, rows, block)

    def centred_theta(W: Floats) -> Floats:
        return design.centred_theta(multiply_out(W, means[1:], 1))

    # A term is undetermined if a dropped axis changes its θ, other than by parts that cancel.
    null_space = np.where(np.abs(axes[~kept]) > 1e-6, axes[~kept], 0) / norms
    changes = multiply_out(centred_theta(null_space), design.origin, degree)
    sizes = multiply_out(np.abs(centred_theta(null_space)), -np.abs(design.origin), degree)
    return DenseDesign(
        Z[: len(basis)],
        gram,
        np.diag(penalties),
        design.origin,
        lambda W: centred_theta(W @ basis),
        undetermined_terms=(np.abs(changes) > 1e-6 * sizes).any(axis=0),
    )


def _wide_design(X: Floats, l2: float, max_condition: float) -> DenseDesign:
    """With more features than rows, θ lies in the span of the rows: fit on axes of that span."""
    centred = X - X[0]  # a constant feature becomes exactly zero
    shift = centred.mean(axis=0)
    centred -= shift
    origin, unit = X[0] + shift, np.ones(X.shape[1])
    if l2 == 0:  # a penalty is in the features' own units; with none, they must not matter
        np.copyto(unit, largest := np.abs(centred).max(axis=0), where=largest > 0)
        centred /= unit
    size = block_rows(len(X), fewest=math.ceil(X.shape[1] / 4))
    gram = sum_blocks(lambda part: centred[:, part] @ centred[:, part].T, X.shape[1], size)
    # The axes are mixing·spanning. Left unmultiplied, they cost no second copy of the data.
    if len(X) > 1 and condition(gram[1:, 1:]) < 1e8:  # centred, the other rows span the first
        mixing = linalg.lapack.dtrtri(linalg.lapack.dpotrf(gram[1:, 1:])[0])[0].T
        positions, spanning = gram[:, 1:] @ mixing.T, centred[1:]
    else:
        _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
        spanning = axes[
            : max(1, np.count_nonzero(singular_values > RANK_TOLERANCE * singular_values[0]))
        ]
        positions, mixing = centred @ spanning.T, np.eye(len(spanning))
    inner = dense_design(positions, 1, l2, max_condition)

    def centred_theta(W: Floats) -> Floats:
        theta = multiply_out(inner.centred_theta(W), inner.origin, 1)
        return np.column_stack([theta[:, 0], theta[:, 1:] @ mixing @ spanning / unit])

    return replace(inner, origin=origin, centred_theta=centred_theta)
