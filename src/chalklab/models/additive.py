"""Additive models: bases, penalties and smoothers (lecture D) under a link (lecture B).

    score(x) = intercept + Σⱼ fⱼ(xⱼ) + Σ fⱼₖ(xⱼ, xₖ), over a few pairs

Each f is a sum of basis functions, so the scores are β·Z for a design matrix Z. The coefficients
minimise deviance + Σ βᵢ² / vᵢ, by reweighted least squares. The variances v, and so the penalties,
are those under which the training rows are likeliest: there is no grid and no inner validation.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError, SettingError
from chalklab.models._additive.bases import VariableBasis
from chalklab.models._additive.evidence import PenalisedFit, Prior, posterior
from chalklab.models._additive.families import FAMILIES
from chalklab.models._additive.fit import AdditiveFit, TrainingSet
from chalklab.models._additive.least_squares import fit_means, fit_medians
from chalklab.models._additive.newton import Likelihood, precision_for
from chalklab.models._additive.target_scale import Correction, TargetScale
from chalklab.models._additive.term_search import code_terms, pair_terms
from chalklab.models._additive.terms import (
    Term,
    design_of,
    fitted_terms,
    main_term,
    prior_of,
    restricted_terms,
)
from chalklab.models._solvers.softmax import class_scores, softmax
from chalklab.models.additive_base import AdditiveModel
from chalklab.models.base import LikeliestClass, encode_labels
from chalklab.models.losses import AUTO, DEVIANCES, LOSSES, ChoosesLoss, check_target
from chalklab.parallel import one_blas_thread
from chalklab.rules import BOOLEAN, Rule, one_of, whole

REWEIGHTINGS, TOLERANCE = 5, 3e-3  # they end once the cost falls by less than this fraction
UPDATES = 2  # of the penalties, after each reweighting
SEARCHES = 2  # of the residuals, for more terms
MIN_REFIT_EDF = 0.4  # for a harmonic or a product to be fitted on many more rows


def reweighted_least_squares(
    likelihood: Likelihood, prior: Prior, start: Floats, tune: bool
) -> PenalisedFit:
    """Repeat β ← β + (Z·W·Zᵀ + V⁻¹)⁻¹·gradient, where W is each row's curvature at β.

    The Gram matrices Z·W·Zᵀ take nearly all the time. So each round forms them once, tunes the
    penalties V⁻¹ on them, and then takes a few steps with them.
    """
    point = likelihood.at(start)
    for round_ in range(REWEIGHTINGS):
        grams = likelihood.grams(point)
        for _ in range(UPDATES if tune else 0):
            prior, edf = likelihood.tuned(prior, point, grams)
        if tune and round_ > 0:  # drop the features that their penalties have all but removed
            prior, kept = prior.pruned(edf)
            likelihood, grams = likelihood.restricted_to(kept), grams[:, kept][:, :, kept]
            point = likelihood.at(point.coefficients[:, kept])
        roots, edf = posterior(grams, prior.variances)
        before = point.cost(prior)
        point, converged = likelihood.minimised(prior, point, roots)
        levelled_off = round_ > 0 and point.cost(prior) > (1 - TOLERANCE) * before
        if levelled_off or (converged and not tune):
            break
    return PenalisedFit(
        prior, point.coefficients, grams, roots, likelihood.dispersion(point, edf), edf
    )


def fit_terms(
    rows: TrainingSet, bases: list[VariableBasis], terms: list[Term], intercepts: Floats, tune: bool
) -> AdditiveFit:
    """Fit the terms' coefficients from where they stand, and with `tune` their penalties too."""
    prior, y, weights = prior_of(terms), rows.y, rows.weights
    start = np.hstack([intercepts, *(term.coefficients for term in terms)])
    dtype = precision_for(len(rows)) if rows.loss in FAMILIES else float
    design = design_of(terms, bases, rows.values, len(rows), dtype)
    if rows.loss == "squared_error":  # W never changes, so one step is exact
        fit = fit_means(design, y, weights, weights.sum(), prior, tune)
    elif rows.loss == "absolute_error":
        fit = fit_medians(design, y, weights, prior, tune, start)
    else:
        likelihood = Likelihood(design, FAMILIES[rows.loss], y, weights)
        fit = reweighted_least_squares(likelihood, prior, start, tune)
    return AdditiveFit(rows, bases, fitted_terms(terms, fit), fit)


def fit_main_terms(
    rows: TrainingSet, bases: list[VariableBasis], more: Sequence[Term] = ()
) -> AdditiveFit:
    """Fit a term for each variable, and any `more`."""
    terms = [main_term(at, basis, len(rows.y)) for at, basis in enumerate(bases) if basis.size]
    return fit_terms(rows, bases, [*terms, *more], rows.intercepts(), tune=True)


def with_codes_and_pairs(model: AdditiveFit, max_pairs: int) -> AdditiveFit:
    """Add the terms that the residuals show to be lacking."""
    rows, first_noise = model.rows, model.fit.dispersion
    for search in range(1, SEARCHES + 1):
        residuals, variances = model.residuals()
        bases, codes = code_terms(model.bases, rows.values, residuals)
        known = [term.variables for term in model.terms if len(term.variables) == 2]
        wanted = math.ceil(max_pairs * search / SEARCHES) - len(known)
        pairs = pair_terms(bases, rows.values, residuals, variances, known, wanted)
        if not codes and not pairs:
            break
        model = fit_terms(rows, bases, model.terms + codes + pairs, model.intercepts, tune=True)
    if model.fit.dispersion < first_noise / 3:  # harmonics that were lost in the noise may show
        model = fit_main_terms(rows, model.bases, [term for term in model.terms if term.is_added])
    return model


def on_all_rows(model: AdditiveFit, rows: TrainingSet) -> AdditiveFit:
    """If a sample chose the terms and their penalties, fit the coefficients again."""
    if len(rows) == len(model.rows):
        return model
    terms = model.terms
    if len(rows) > 2 * len(model.rows):
        _, kept = model.fit.prior.pruned(model.fit.edf, MIN_REFIT_EDF)
        terms = restricted_terms(terms, kept)
    return fit_terms(rows, model.bases, terms, model.intercepts, tune=False)


class AdditiveRegressor(ChoosesLoss, RegressorMixin, AdditiveModel):
    """Predict a number as a sum of curves, category effects and a few pairs.

    X is a DataFrame of numbers, categories, dates, times and durations, with gaps, or an array.
    Free text is not used.

    Parameters
    ----------
    max_pairs : int
        The most pairs of variables to give a joint effect.
    log_target : "auto" or bool
        Whether the terms add up to the logarithm of the prediction, so that they multiply it.
        "auto" tries both unless the target is ever negative, and keeps the lower leave-one-out
        loss. Under a deviance they always multiply.
    loss : "auto", "squared_error", "poisson", "gamma", "tweedie" or "absolute_error"
        The last predicts the median, which a few outliers cannot move, and the others the mean.
        The three deviances suit counts, amounts above 0, and amounts with zeros. "auto" is
        the squared error, unless a pipeline or a comparison knows better.

    Attributes
    ----------
    scale_ : "target" or "log target"
        What the intercept and the terms add up to.
    intercept_ : float
    ceiling_, offset_ : float
        On the logarithmic scale the prediction is exp(min(score, ceiling_)) − offset_, or 0 if
        that is more. The offset is 0 except for medians of a target that has zeros.

    >>> import pandas as pd
    >>> hours = np.arange(240) % 24
    >>> table = pd.DataFrame({"hour": hours, "town": ["Brno"] * 120 + ["Łódź"] * 120})
    >>> y = np.cos(hours * np.pi / 12) + 4 * (table["town"] == "Łódź")
    >>> model = AdditiveRegressor(max_pairs=0).fit(table, y)
    >>> [(term.name, term.kind) for term in model.terms()]
    [('town', 'bars'), ('hour', 'curve')]
    >>> round(model.intercept_, 2), model.contributions(table[:1]).round(2).to_dict("records")
    (2.0, [{'hour': 1.0, 'town': -2.0}])
    """

    losses = LOSSES
    _rules: ClassVar[Mapping[str, Rule]] = {
        "max_pairs": whole(0),
        "log_target": one_of("auto") | BOOLEAN,
        "loss": one_of(AUTO, *losses),
    }

    def __init__(
        self, max_pairs: int = 16, log_target: bool | str = "auto", loss: str = AUTO
    ) -> None:
        self.max_pairs = max_pairs
        self.log_target = log_target
        self.loss = loss

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check_settings()
        y = validate_data(self, y=y, y_numeric=True).astype(float)
        table, y, weights = self._cases(X, y, sample_weight)
        check_target(y, self._loss)

        def correction(scale: TargetScale, model: AdditiveFit) -> Correction:
            return scale.correction(model.leave_one_out(), sample)

        with one_blas_thread():
            rows, sample, bases = self._training_sets(table, y[None], weights, self._loss)
            scales = [TargetScale.of(rows, log) for log in self._log_choices(y)]
            tried = [(scale, fit_main_terms(scale.applied(sample), bases)) for scale in scales]
            if len(tried) > 1:
                tried.sort(key=lambda pair: correction(*pair).error)
            scale, model = tried[0]
            model = with_codes_and_pairs(model, self.max_pairs)
            plain = scale.loss == "squared_error" and not scale.log
            _, shift, self.ceiling_ = Correction(error=0) if plain else correction(scale, model)
            intercept = self._store(on_all_rows(model, scale.applied(rows)), scale.unit)[0]
        self.scale_, self.offset_ = "log target" if scale.log else "target", scale.offset
        self.intercept_ = float(intercept + scale.centre + shift)
        return self

    def predict(self, X: Any) -> Floats:
        scores = self._scores(X)[0]
        if self.scale_ == "target":
            return scores
        return (np.exp(np.minimum(scores, self.ceiling_)) - self.offset_).clip(min=0)

    def _log_choices(self, y: Floats) -> list[bool]:
        """Return whether to take logarithms, or both answers if both are worth trying."""
        if self._loss in DEVIANCES:
            if not self.log_target:
                raise SettingError("log_target", f"cannot be false under the {self._loss} loss")
            return [True]
        possible = y.min() >= 0 and y.max() > 0
        if self.log_target == "auto":
            return [False, True] if possible else [False]
        if self.log_target and not possible:
            raise ChalklabError("log_target needs a target that is never below 0, nor always 0.")
        return [bool(self.log_target)]


class AdditiveClassifier(LikeliestClass, ClassifierMixin, AdditiveModel):
    """Predict a class from log odds that are a sum of curves, category effects and a few pairs.

    X is as for `AdditiveRegressor`. Two classes have one score, the log odds of `classes_[1]`.
    Three or more have a score each, and the softmax of the scores gives the probabilities.

    Parameters
    ----------
    max_pairs : int
        The most pairs of variables to give a joint effect.

    Attributes
    ----------
    scale_ : "log odds" or "log probability"
        What the intercept and the terms add up to; the latter up to a constant for each row.
    intercept_ : float, or array of shape (classes,) for three or more
    classes_ : array

    >>> dose = np.linspace(0, 10, 200)
    >>> model = AdditiveClassifier().fit(dose[:, None], np.where(abs(dose - 5) < 2, "well", "ill"))
    >>> model.predict([[1], [5], [9]]).tolist()
    ['ill', 'well', 'ill']
    """

    _rules: ClassVar[Mapping[str, Rule]] = {"max_pairs": whole(0)}

    def __init__(self, max_pairs: int = 16) -> None:
        self.max_pairs = max_pairs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check_settings()
        table, y, weights = self._cases(X, validate_data(self, y=y), sample_weight)
        self.classes_, codes = encode_labels(y)
        two = len(self.classes_) == 2
        indicators = (codes == np.arange(int(two), len(self.classes_))[:, None]).astype(float)
        with one_blas_thread():
            rows, sample, bases = self._training_sets(table, indicators, weights, "log_loss")
            if len(self.classes_) < 2:
                raise ChalklabError("The target has one class, and a classifier needs two.")
            model = with_codes_and_pairs(fit_main_terms(sample, bases), self.max_pairs)
            intercepts = self._store(on_all_rows(model, rows))
        self.scale_ = "log odds" if two else "log probability"
        self.intercept_ = float(intercepts[0]) if two else intercepts
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return the scores: of shape (rows,) for two classes, and (rows, classes) for more."""
        scores = self._scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> Floats:
        return softmax(class_scores(self._scores(X))).T

    def _labels(self) -> list[Any]:
        return self.classes_.tolist() if len(self.classes_) > 2 else [None]
