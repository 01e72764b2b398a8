"""The additive model's terms: their basis functions, and the priors on their coefficients."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.models._additive.axes import CODE, GAP, LEVEL, LINE, SEAM, Axis
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import Fit, Prior

# The kinds of variance component, and a first guess at each one's τ.
INTERCEPT, STRAIGHT, SEAMS, SMOOTH, ROUGH, LEVELS, GAPS, CODES, ROUGH_PAIR, SMOOTH_PAIR = range(10)
INITIAL_TAU = np.array([1e6, 0.1, 0.001, 0.03, 0.01, 0.1, 0.1, 0.1, 0.01, 0.01])
NEVER_DROPPED = np.isin(np.arange(10), [INTERCEPT, STRAIGHT, LEVELS, GAPS, CODES])


@dataclass(frozen=True)
class Term:
    """Basis functions of one variable, or products of those of two, with their prior."""

    variables: tuple[int, ...]
    functions: Indices  # (variables, features): which function of each axis is a factor
    spectra: Floats  # (features, components): the term's block of the prior's A
    kinds: Indices
    tau: Floats
    coefficients: Floats  # (scores, features)

    @property
    def is_added(self) -> bool:
        """Whether it is a pair or a set of codes, which a search must find."""
        return bool(self.kinds[0] >= CODES)


def main_term(variable: int, axis: Axis, scores: int, codes: bool = False) -> Term:
    """Return the term of an axis's indicators of codes, or else of all its other functions.

    A wave's variance falls as f⁻⁴ and as f⁻²: penalties on second and on first differences.
    """
    functions = np.flatnonzero((axis.frequencies == CODE) == codes)
    f = axis.frequencies[functions]
    inverse_f = (f > 0) / np.maximum(f, 1)
    spectra = {STRAIGHT: f == LINE, SMOOTH: inverse_f**4, ROUGH: inverse_f**2}
    spectra |= {SEAMS: f == SEAM, LEVELS: f == LEVEL, GAPS: f == GAP, CODES: f == CODE}
    return _term((variable,), functions[None], spectra, scores)


def pair_term(variables: tuple[int, int], axes: list[Axis], size: int, scores: int) -> Term:
    """Return the `size` products of largest prior variance: low frequencies and common levels."""
    first, second = (axes[each] for each in variables)
    expected = np.outer(expected_shares(first), expected_shares(second))
    size = min(size, int(np.count_nonzero(expected)))
    likeliest = np.argsort(-expected, axis=None, kind="stable")[:size]
    i, j = np.unravel_index(likeliest, expected.shape)
    rough = _factor_variances(first)[i] * _factor_variances(second)[j]
    return _term(variables, np.array([i, j]), {ROUGH_PAIR: rough, SMOOTH_PAIR: rough**2}, scores)


def expected_shares(axis: Axis) -> Floats:
    """Return each function's expected share of a joint effect."""
    return _factor_variances(axis) * np.append(np.ones(len(axis.shapes)), axis.shares)


def _factor_variances(axis: Axis) -> Floats:
    f = axis.frequencies
    return np.where((f == CODE) | (f == SEAM), 0, 1 / np.maximum(f, 1) ** 2)


def _term(
    variables: tuple[int, ...], functions: Indices, spectra: dict[int, Any], scores: int
) -> Term:
    kinds = np.array([kind for kind, spectrum in spectra.items() if spectrum.any()])
    A = np.array([spectra[kind] for kind in kinds], dtype=float).T
    return Term(variables, functions, A, kinds, INITIAL_TAU[kinds], np.zeros((scores, len(A))))


def basis_of(
    terms: list[Term], axes: list[Axis], dtype: Any = float
) -> Callable[[Any, int], Floats]:
    """Return the map from (values by variable, rows) to a row of ones and the terms' features."""
    needed = {at: np.zeros(axes[at].size, bool) for term in terms for at in term.variables}
    for term in terms:
        for at, functions in zip(term.variables, term.functions, strict=True):
            needed[at][functions] = True
    used = {at: np.flatnonzero(flags) for at, flags in needed.items()}
    factors = [
        [(at, used[at].searchsorted(f)) for at, f in zip(t.variables, t.functions, strict=True)]
        for t in terms
    ]
    spans = feature_spans(terms)

    def basis(values: Any, rows: int) -> Floats:
        functions = {at: axes[at].at(values[at], its, dtype) for at, its in used.items()}
        Z = np.empty((_feature_count(terms), rows), dtype)
        Z[0] = 1
        for span, ((at, places), *others) in zip(spans, factors, strict=True):
            functions[at].take(places, axis=0, out=Z[span], mode="clip")
            for at, places in others:
                Z[span] *= functions[at][places]
        return Z

    return basis


def design_of(
    terms: list[Term], axes: list[Axis], values: list[Floats], rows: int, dtype: Any = float
) -> BlockedDesign:
    basis = basis_of(terms, axes, dtype)

    def block(span: slice) -> Floats:
        return basis([each[span] for each in values], span.stop - span.start)

    return BlockedDesign(block, _feature_count(terms), rows, dtype)


def prior_of(terms: list[Term]) -> Prior:
    tau = np.concatenate([INITIAL_TAU[:1], *(term.tau for term in terms)])
    A = np.zeros((_feature_count(terms), len(tau)))
    A[0, 0] = 1
    for term, features, components in zip(
        terms, feature_spans(terms), _component_spans(terms), strict=True
    ):
        A[features, components] = term.spectra
    kinds = np.concatenate([[INTERCEPT], *(term.kinds for term in terms)])
    return Prior(A, tau, kinds, A @ NEVER_DROPPED[kinds] == 0, np.arange(len(A)))


def feature_spans(terms: list[Term]) -> list[slice]:
    """Return each term's place among the coefficients, which start with the intercept."""
    return _spans(len(each.spectra) for each in terms)


def _feature_count(terms: list[Term]) -> int:
    return 1 + sum(len(term.spectra) for term in terms)


def _component_spans(terms: list[Term]) -> list[slice]:
    return _spans(len(each.tau) for each in terms)


def _spans(sizes: Iterable[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=1))]


def fitted_terms(terms: list[Term], fit: Fit) -> list[Term]:
    """Return what is left of the terms, with their fitted variances and coefficients."""
    coefficients = fit.padded(_feature_count(terms))
    places = zip(terms, feature_spans(terms), _component_spans(terms), strict=True)
    fitted = [
        replace(term, tau=fit.prior.tau[components], coefficients=coefficients[:, features])
        for term, features, components in places
    ]
    return restricted_terms(fitted, fit.prior.features)


def restricted_terms(terms: list[Term], features: Indices) -> list[Term]:
    """Return the terms with just these places among the coefficients."""
    smaller = []
    for term, span in zip(terms, feature_spans(terms), strict=True):
        start, stop = features.searchsorted([span.start, span.stop])
        if len(kept := features[start:stop] - span.start):
            parts = term.functions[:, kept], term.spectra[kept], term.kinds, term.tau
            smaller.append(Term(term.variables, *parts, term.coefficients[:, kept]))
    return smaller
