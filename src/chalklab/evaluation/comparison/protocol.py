"""The whole comparison, from a dataset to results and fitted models."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from chalklab.evaluation.comparison.diagnostics import diagnose
from chalklab.evaluation.comparison.folds import describe_folds
from chalklab.evaluation.comparison.problem import Problem
from chalklab.evaluation.comparison.results import Comparison
from chalklab.evaluation.comparison.validation import refit, validate
from chalklab.evaluation.comparison.verdict import judge
from chalklab.models.linear import UndefinedWarning


def steps_of(problem: Problem) -> int:
    """Return the most times that `run_comparison` calls `advance`."""
    return (1 if problem.has_test else problem.settings.folds) + 2


def run_comparison(problem: Problem, advance: Callable[[], Any] = lambda: None) -> Comparison:
    with steady_fitting():
        validation = validate(problem, advance)
        verdict = judge(validation)
        models, choices = refit(validation)
        for standing in verdict.standings:
            standing.setting = choices[standing.name].setting
        advance()
        diagnostics = diagnose(validation, verdict, models)
        advance()
    findings = problem.findings
    for standing in verdict.standings:
        model = models[standing.name]["model"]
        if not getattr(getattr(model, "model_", model), "converged_", True):
            findings.notes.append(f"The saved fit of {standing.title} did not converge.")
    return Comparison(
        settings=problem.settings,
        rows=problem.training_rows,
        scored_rows=len(validation.rows),
        split=describe_folds(problem, validation.folds),
        has_test=problem.has_test,
        roles=problem.roles,
        verdict=verdict,
        diagnostics=diagnostics,
        models=models,
        **vars(findings),
    )


@contextmanager
def steady_fitting() -> Iterator[None]:
    """Give the same bits on any number of cores, and no warnings about passing trial fits."""
    with (
        threadpool_limits(1),
        config_context(skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        for category in (ConvergenceWarning, UndefinedWarning):
            warnings.simplefilter("ignore", category)
        yield
