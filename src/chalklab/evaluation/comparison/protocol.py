"""The whole comparison, from a problem to a verdict and fitted models."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
import pandas as pd

from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.evaluation import limits
from chalklab.evaluation.comparison import error_analysis
from chalklab.evaluation.comparison.blend import with_blend
from chalklab.evaluation.comparison.candidates import candidates_for
from chalklab.evaluation.comparison.details import Details
from chalklab.evaluation.comparison.results import Comparison, Verdict
from chalklab.evaluation.comparison.verdict import judge
from chalklab.evaluation.comparison.wording import written_total
from chalklab.evaluation.cross_validation import CrossValidation, cross_validate
from chalklab.evaluation.description import describe_errors, describe_statistic
from chalklab.evaluation.fitting import deterministic_fitting, predict_rows
from chalklab.evaluation.folds import describe_folds, outer_folds
from chalklab.evaluation.importance import warn_if_too_good
from chalklab.evaluation.predictions import Predictions
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.promise import describe_promise
from chalklab.models.balancing import BalancedClassifier, unwrapped


def steps_of(problem: Problem) -> int:
    """Return the most times that `run_comparison` calls `advance`."""
    return 1 if problem.has_test else problem.settings.folds + 1


def run_comparison(
    problem: Problem, configs: Mapping[str, Any], advance: Callable[[], Any] = lambda: None
) -> Comparison:
    """Compare those of the models in `configs`, by file name, that suit the problem."""
    check_size(problem)
    findings, folds = problem.findings, outer_folds(problem)
    candidates, unbuilt = candidates_for(problem, configs)
    with _quiet_fitting():
        validation = cross_validate(problem, candidates, folds, advance, keep_models=True)
        validation = with_blend(validation)
        models = {name: model for name, (model, _) in validation.models.items()}
        settings = {name: setting for name, (_, setting) in validation.models.items()}
        failures = unbuilt | validation.failures
        failed = [f"Left out {name}, which failed: {why}" for name, why in failures.items()]
        if len(models) < 2:
            raise ChalklabError(" ".join(["No model can be fitted.", *failed[:1]]))
        verdict = judge(validation)
        warn_if_too_good(validation, verdict.best.name)
        _score_outliers(validation, verdict, models[verdict.best.name])
    findings.notes += failed
    for standing in verdict.standings:
        standing.setting, model = settings[standing.name], models[standing.name]["model"]
        standing.threshold = _threshold(validation, standing.name, model)
        if not np.all(getattr(unwrapped(model), "converged_", True)):
            findings.notes.append(f"The saved fit of {standing.title} did not converge.")

    def find_details() -> Details:
        with _quiet_fitting():
            return error_analysis.find_details(validation, verdict, models)

    def describe_model(name: str) -> dict[str, Any]:
        found = validation.predictions[name]
        about = describe_statistic(models[name]) | describe_promise(validation.sample, found)
        return about | describe_errors(problem, validation.rows, found)

    return Comparison(
        settings=problem.settings,
        task=problem.task,
        rows=problem.training_rows,
        scored_rows=len(validation.rows),
        split=describe_folds(problem, folds),
        has_test=problem.has_test,
        roles=problem.roles,
        verdict=verdict,
        find_details=find_details,
        describe_model=describe_model,
        models=models,
        failures=failures,
        predictions=_held_out_table(validation, verdict),
        findings=findings,
    )


def check_size(problem: Problem) -> None:
    if not limits.MIN_ROWS <= problem.training_rows <= limits.MAX_ROWS:
        raise ChalklabError(
            f"A comparison takes from {limits.MIN_ROWS} to {limits.MAX_ROWS:,} rows with a "
            f"target, and this has {problem.training_rows:,}."
        )
    if not problem.task.classifies:
        return
    if len(problem.classes) > limits.MAX_CLASSES:
        raise ChalklabError(
            f"The target {problem.settings.target!r} has {len(problem.classes):,} classes, and the "
            f"limit is {limits.MAX_CLASSES}. Merge the rare ones, or predict another column."
        )
    if np.count_nonzero(np.bincount(problem.y[: problem.training_rows]) >= 2) < 2:
        raise ChalklabError(
            "Fewer than two classes have two rows or more, so none can be both learnt and scored."
        )


def _threshold(validation: CrossValidation, name: str, model: Any) -> float | None:
    """Return the probability above which the fitted model answers the positive class."""
    found, costs = validation.predictions[name], validation.problem.task.costs
    if costs is None:
        return None
    if isinstance(model, BalancedClassifier):
        return float(model.priors_[costs.positive] / model.priors_.sum())
    probabilities = found.of_class(costs.positive, validation.y)
    # Anyone's estimator may have a rule of its own.
    agrees = np.where(found.predicted == costs.positive, probabilities >= 0.5, probabilities <= 0.5)
    return 0.5 if agrees.all() else None


def _score_outliers(validation: CrossValidation, verdict: Verdict, model: Any) -> None:
    """Say what the best model's score would be if the outlying targets were true."""
    if (outliers := validation.problem.outliers) is None:
        return
    metric, y = outliers.metric, np.append(validation.y, outliers.y)
    parts = (
        validation.predictions[verdict.best.name],
        predict_rows(outliers, model, outliers.training),
    )
    total = written_total(outliers.weights_of(outliers.training) @ outliers.y)
    adding = f", which would add {total} to the true total" if verdict.best.totals else ""
    verdict.sentences.append(
        f"They leave out {counted(len(outliers.y), 'row')} whose target is an outlier (see the "
        f"notes){adding}. If that is no error in the data, the best model's {metric.title} is "
        f"{metric.written(metric(y, Predictions.joined(parts)))}."
    )


def _held_out_table(validation: CrossValidation, verdict: Verdict) -> pd.DataFrame:
    """Return each scored row's fold and target, the best model's answers, then every model's."""
    problem, order = validation.problem, np.argsort(validation.rows)
    classes, best = problem.classes, validation.predictions[verdict.best.name]

    def answers(predicted: Any) -> Any:
        if problem.task.classifies and predicted.min() < 0:  # an answer that is no class is a gap
            return pd.Categorical.from_codes(predicted, classes)
        return problem.task.decode(predicted)

    columns = {
        "fold": validation.fold_numbers + 1,
        "actual": problem.targets(validation.rows),
        "prediction": answers(best.predicted),
    }
    columns |= {f"probability_{c}": p for c, p in zip(classes, best.probabilities.T, strict=False)}
    for each in verdict.standings:
        columns[f"prediction_{each.name}"] = answers(validation.predictions[each.name].predicted)
    return pd.DataFrame(columns, problem.table.index[validation.rows]).iloc[order]


@contextmanager
def _quiet_fitting() -> Iterator[None]:
    """Some libraries print as they fit, and a comparison fits hundreds of times."""
    with deterministic_fitting(), redirect_stdout(io.StringIO()):
        yield
