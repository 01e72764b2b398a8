"""The additive model's terms: their basis functions, and the priors on their coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.axes import CODE, GAP, LEVEL, LINE, Axis
from chalklab.models._solvers.evidence import Design, Fit, Prior

# The kinds of variance component, and a first guess at each one's τ.
INTERCEPT, STRAIGHT, SMOOTH, ROUGH, LEVELS, GAPS, CODES, ROUGH_PAIR, SMOOTH_PAIR = range(9)
FIRST_TAU = np.array([1e6, 0.1, 0.03, 0.01, 0.1, 0.1, 0.1, 0.01, 0.01])
LEAST_FREEDOM = 0.01  # of a wave or a product that is worth carrying on to the next fit


@dataclass(frozen=True)
class Term:
    """Basis functions of one variable, or products of those of two, with their prior."""

    variables: tuple[int, ...]
    functions: Indices  # (variables, features): which function of each axis is a factor
    spectra: Floats  # (features, components): the term's block of the prior's A
    kinds: Indices
    tau: Floats
    coefficients: Floats  # (scores, features)

    def basis(self, axes: list[Axis], values: Any) -> Floats:
        """Return the matrix (features, rows). `values` is indexed by variable."""
        if len(self.variables) == 1:
            return axes[self.variables[0]].at(values[self.variables[0]], self.functions[0])
        factors = []
        for variable, functions in zip(self.variables, self.functions, strict=True):
            used = np.flatnonzero(np.bincount(functions))
            factors.append(axes[variable].at(values[variable], used)[used.searchsorted(functions)])
        return factors[0] * factors[1]


def main_term(variable: int, axis: Axis, scores: int, codes: bool = False) -> Term:
    """Return the term of an axis's marks for codes, or else of all its other functions.

    A wave's variance falls as f⁻⁴ and as f⁻²: penalties on second and on first differences.
    """
    functions = np.flatnonzero((axis.frequencies == CODE) == codes)
    f = axis.frequencies[functions]
    slowness = (f > 0) / np.maximum(f, 1)
    spectra = {STRAIGHT: f == LINE, SMOOTH: slowness**4, ROUGH: slowness**2}
    spectra |= {LEVELS: f == LEVEL, GAPS: f == GAP, CODES: f == CODE}
    return _term((variable,), functions[None], spectra, scores)


def pair_term(variables: tuple[int, int], axes: list[Axis], size: int, scores: int) -> Term:
    """Return the `size` products that are likeliest to matter: slow waves and common levels."""
    first, second = (axes[each] for each in variables)
    promise = np.outer(promise_of(first), promise_of(second))
    likeliest = np.argsort(-promise, axis=None, kind="stable")[
        : min(size, np.count_nonzero(promise))
    ]
    i, j = np.unravel_index(likeliest, promise.shape)
    rough = _factor_variances(first)[i] * _factor_variances(second)[j]
    return _term(variables, np.array([i, j]), {ROUGH_PAIR: rough, SMOOTH_PAIR: rough**2}, scores)


def promise_of(axis: Axis) -> Floats:
    """Return each function's expected share of a joint effect."""
    return _factor_variances(axis) * np.append(np.ones(len(axis.shapes)), axis.shares)


def _factor_variances(axis: Axis) -> Floats:
    return (axis.frequencies != CODE) / np.maximum(axis.frequencies, 1) ** 2


def _term(
    variables: tuple[int, ...], functions: Indices, spectra: dict[int, Any], scores: int
) -> Term:
    kinds = np.array([kind for kind, spectrum in spectra.items() if spectrum.any()])
    A = np.array([spectra[kind] for kind in kinds], dtype=float).T
    return Term(variables, functions, A, kinds, FIRST_TAU[kinds], np.zeros((scores, len(A))))


def design_of(terms: list[Term], axes: list[Axis], values: list[Floats], rows: int) -> Design:
    """Return the design: a row of ones for the intercept, then each term's features."""

    def block(span: slice) -> Floats:
        some, ones = [each[span] for each in values], np.ones((1, span.stop - span.start))
        return np.concatenate([ones, *(term.basis(axes, some) for term in terms)])

    return Design(block, 1 + sum(len(term.spectra) for term in terms), rows)


def prior_of(terms: list[Term]) -> Prior:
    tau = np.concatenate([FIRST_TAU[:1], *(term.tau for term in terms)])
    A = np.zeros((1 + sum(len(term.spectra) for term in terms), len(tau)))
    A[0, 0] = 1
    for term, features, components in zip(terms, *_spans(terms), strict=True):
        A[features, components] = term.spectra
    return Prior(A, tau, np.concatenate([[INTERCEPT], *(term.kinds for term in terms)]))


def spans_of(sizes: list[int]) -> list[slice]:
    """Return each term's place in a vector that starts with the intercept."""
    ends = 1 + np.cumsum(sizes, dtype=int)
    return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]


def _spans(terms: list[Term]) -> tuple[list[slice], list[slice]]:
    return spans_of([len(each.spectra) for each in terms]), spans_of(
        [len(each.tau) for each in terms]
    )


def fitted_terms(terms: list[Term], fit: Fit, prune: bool = False) -> list[Term]:
    """Return the terms as fitted. `prune` drops the waves and products that are all but zero."""
    fitted = []
    for term, features, components in zip(terms, *_spans(terms), strict=True):
        kept = (fit.freedom[features] >= LEAST_FREEDOM) | (not prune)
        kept |= term.spectra[:, np.isin(term.kinds, [STRAIGHT, LEVELS, GAPS, CODES])].any(axis=1)
        if kept.any():
            used = term.spectra[kept].any(axis=0)
            fitted.append(
                Term(
                    term.variables,
                    term.functions[:, kept],
                    term.spectra[kept][:, used],
                    term.kinds[used],
                    fit.prior.tau[components][used],
                    fit.coefficients[:, features][:, kept],
                )
            )
    return fitted
