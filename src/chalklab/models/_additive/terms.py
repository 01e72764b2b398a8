"""The additive model's terms: their basis functions, and the priors on their coefficients."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.models._additive.bases import Kind, VariableBasis
from chalklab.models._additive.design import BlockedDesign
from chalklab.models._additive.evidence import PenalisedFit, Prior


class Component(IntEnum):
    """The kinds of variance component. Model files hold these numbers."""

    INTERCEPT = 0
    LINE = 1
    CYCLE_LINE = 2
    SMOOTH = 3  # a penalty on second differences
    ROUGH = 4  # on first differences
    CATEGORY = 5
    MISSING = 6
    CODE = 7
    ROUGH_PAIR = 8
    SMOOTH_PAIR = 9


INITIAL_TAU = np.array([1e6, 0.1, 0.001, 0.03, 0.01, 0.1, 0.1, 0.1, 0.01, 0.01])  # by `Component`
# What a plain regression would have, and so what is never dropped.
PARAMETRIC = [Component.LINE, Component.CATEGORY, Component.MISSING, Component.CODE]


@dataclass(frozen=True)
class Term:
    """Basis functions of one variable, or products of those of two, with their prior."""

    variables: tuple[int, ...]
    functions: Indices  # (variables, features): which function of each basis is a factor
    components: Floats  # (features, components): the term's block of the prior's A
    kinds: Indices  # each component's `Component`
    tau: Floats
    coefficients: Floats  # (scores, features)

    @property
    def is_added(self) -> bool:
        """Whether it is a pair or a set of codes, which a search must find."""
        return bool(self.kinds[0] >= Component.CODE)


def main_term(variable: int, basis: VariableBasis, scores: int, codes: bool = False) -> Term:
    """Return the term of a basis's indicators of codes, or else of all its other functions.

    A harmonic's variance falls as f⁻⁴ and as f⁻²: penalties on second and on first differences.
    """
    functions = np.flatnonzero((basis.kinds == Kind.CODE) == codes)
    kinds, f = basis.kinds[functions], basis.frequencies[functions]
    inverse_f = (kinds == Kind.HARMONIC) / np.maximum(f, 1)
    components = {
        Component.LINE: kinds == Kind.LINE,
        Component.SMOOTH: inverse_f**4,
        Component.ROUGH: inverse_f**2,
        Component.CYCLE_LINE: kinds == Kind.CYCLE_LINE,
        Component.CATEGORY: kinds == Kind.CATEGORY,
        Component.MISSING: kinds == Kind.MISSING,
        Component.CODE: kinds == Kind.CODE,
    }
    return _term((variable,), functions[None], components, scores)


def pair_term(
    variables: tuple[int, int], bases: list[VariableBasis], size: int, scores: int
) -> Term:
    """Return the `size` products of largest prior variance: low frequencies and common levels."""
    first, second = (bases[each] for each in variables)
    expected = np.outer(expected_variances(first), expected_variances(second))
    size = min(size, int(np.count_nonzero(expected)))
    likeliest = np.argsort(-expected, axis=None, kind="stable")[:size]
    i, j = np.unravel_index(likeliest, expected.shape)
    rough = _factor_variances(first)[i] * _factor_variances(second)[j]
    components = {Component.ROUGH_PAIR: rough, Component.SMOOTH_PAIR: rough**2}
    return _term(variables, np.array([i, j]), components, scores)


def expected_variances(basis: VariableBasis) -> Floats:
    """Return each function's expected part in the variance of a joint effect."""
    return _factor_variances(basis) * np.append(np.ones(len(basis.shapes)), basis.proportions)


def _factor_variances(basis: VariableBasis) -> Floats:
    unpaired = (basis.kinds == Kind.CODE) | (basis.kinds == Kind.CYCLE_LINE)
    return np.where(unpaired, 0, 1 / np.maximum(basis.frequencies, 1) ** 2)


def _term(
    variables: tuple[int, ...], functions: Indices, components: dict[Component, Any], scores: int
) -> Term:
    kinds = np.array([kind for kind, variances in components.items() if variances.any()])
    A = np.array([components[kind] for kind in kinds], dtype=float).T
    return Term(variables, functions, A, kinds, INITIAL_TAU[kinds], np.zeros((scores, len(A))))


def features_of(
    terms: list[Term], bases: list[VariableBasis], dtype: Any = float
) -> Callable[[Any, int], Floats]:
    """Return the map from (values by variable, rows) to a row of ones and the terms' features."""
    needed = {at: np.zeros(bases[at].size, bool) for term in terms for at in term.variables}
    for term in terms:
        for at, functions in zip(term.variables, term.functions, strict=True):
            needed[at][functions] = True
    used = {at: np.flatnonzero(flags) for at, flags in needed.items()}
    factors = [
        [(at, used[at].searchsorted(f)) for at, f in zip(t.variables, t.functions, strict=True)]
        for t in terms
    ]
    spans = feature_spans(terms)

    def features(values: Any, rows: int) -> Floats:
        functions = {at: bases[at].at(values[at], its, dtype) for at, its in used.items()}
        Z = np.empty((_feature_count(terms), rows), dtype)
        Z[0] = 1
        for span, ((at, places), *others) in zip(spans, factors, strict=True):
            functions[at].take(places, axis=0, out=Z[span], mode="clip")
            for at, places in others:
                Z[span] *= functions[at][places]
        return Z

    return features


def design_of(
    terms: list[Term],
    bases: list[VariableBasis],
    values: list[Floats],
    rows: int,
    dtype: Any = float,
) -> BlockedDesign:
    features = features_of(terms, bases, dtype)

    def block(span: slice) -> Floats:
        return features([each[span] for each in values], span.stop - span.start)

    return BlockedDesign(block, _feature_count(terms), rows, dtype)


def prior_of(terms: list[Term]) -> Prior:
    tau = np.concatenate([INITIAL_TAU[:1], *(term.tau for term in terms)])
    A = np.zeros((_feature_count(terms), len(tau)))
    A[0, 0] = 1
    for term, features, components in zip(
        terms, feature_spans(terms), _component_spans(terms), strict=True
    ):
        A[features, components] = term.components
    kinds = np.concatenate([[Component.INTERCEPT], *(term.kinds for term in terms)])
    optional = A @ np.isin(kinds, [Component.INTERCEPT, *PARAMETRIC]) == 0
    return Prior(A, tau, kinds, optional, np.arange(len(A)))


def feature_spans(terms: list[Term]) -> list[slice]:
    """Return each term's place among the coefficients, which start with the intercept."""
    return _spans(len(each.components) for each in terms)


def _feature_count(terms: list[Term]) -> int:
    return 1 + sum(len(term.components) for term in terms)


def _component_spans(terms: list[Term]) -> list[slice]:
    return _spans(len(each.tau) for each in terms)


def _spans(sizes: Iterable[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=1))]


def fitted_terms(terms: list[Term], fit: PenalisedFit) -> list[Term]:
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
            parts = term.functions[:, kept], term.components[kept], term.kinds, term.tau
            smaller.append(Term(term.variables, *parts, term.coefficients[:, kept]))
    return smaller
