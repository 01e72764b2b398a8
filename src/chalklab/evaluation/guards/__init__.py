"""From a dataset to a `Problem`. Every guard is applied here, and says what it did."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from chalklab.data.dataset import LABEL, Dataset
from chalklab.evaluation.guards import (
    columns,
    cross_tables,
    duplicates,
    outliers,
    rows,
    targets,
    time_order,
    weights,
)
from chalklab.evaluation.guards.draft import Draft
from chalklab.evaluation.problem import Findings, Problem
from chalklab.evaluation.settings import DataSettings, ProblemSettings

GUARDS = (
    columns.find_named,
    rows.edit,
    rows.drop_incomplete,
    cross_tables.find_cross_table,
    weights.check_weights,
    columns.find_group,  # before a frequency makes each row's own identifier repeat
    weights.repeat_rows,
    rows.set_against_the_rest,
    columns.select,
    rows.hold_out,  # from here on, only the training rows decide anything
    outliers.blank_outliers,
    targets.choose_kind,
    columns.correct_roles,
    time_order.find_time_order,
    time_order.find_drift,
    rows.drop_incomplete,
    weights.note_weights,
    columns.flag_leaks,
    columns.merge_gap_labels,
    columns.note_columns,
    rows.match_test_rows,
)


def make_problem(
    dataset: Dataset,
    settings: ProblemSettings,
    test: Dataset | None = None,
    data: DataSettings | None = None,
) -> Problem:
    """Settle the task, rows, columns and metric. No held-out target has a say in them.

    The targets only help to choose which rows are held out, as in any stratified split.
    `data` is an experiment's own choice of rows and columns.
    """
    settings.check_settings()
    findings, is_corpus = Findings(list(dataset.notes)), dataset.kind == "corpus"
    findings.notes += [f"Test set: {note}" for note in (test.notes if test else ())]
    train, held = rows.given_parts(dataset, test, findings)
    settings = replace(settings, target=LABEL) if is_corpus else settings
    data = data or DataSettings()
    stored = dataset.dialect.get("weight")  # ARFF's instance weights
    named = [settings.frequency, settings.exposure, *settings.drop, *settings.keep]
    if stored and not settings.weight and stored not in named:
        settings = replace(settings, weight=stored)
    draft = Draft(settings, data, dataset.declared, is_corpus, train, held, findings)
    draft.in_utc = dataset.in_utc
    for guard in GUARDS:
        guard(draft)
    return _finished(draft)


def _finished(draft: Draft) -> Problem:
    table = draft.train
    if draft.held is not None:
        table = pd.concat([table[draft.held.columns], draft.held])
    task, y = targets.task_of(draft, table[draft.target])
    clusters, copies = duplicates.clusters_of(draft, table, draft.findings)
    problem = Problem(
        settings=draft.settings,
        task=task,
        roles=draft.roles,
        y=y,
        training_rows=len(draft.train),
        clusters=clusters,
        copies=duplicates.exact_copies(draft, table, copies),
        findings=draft.findings,
        **_by_row(draft, table),
    )
    if draft.outliers is not None and len(draft.outliers) and not task.classifies:
        y = targets.numbers_of(draft.outliers[draft.target])
        by_row, apart = _by_row(draft, draft.outliers), np.arange(len(y))
        problem.outliers = replace(problem, y=y, training_rows=len(y), clusters=apart, **by_row)
    return problem


def _by_row(draft: Draft, table: pd.DataFrame) -> dict[str, Any]:
    exposure = draft.settings.exposure
    return {
        "table": table[list(draft.roles)],
        "times": rows.times_of(table, draft),
        "weights": weights.weights_of(table, draft.settings),
        "exposure": table[exposure].to_numpy(float) if exposure else None,
    }
