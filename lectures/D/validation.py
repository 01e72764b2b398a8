"""D9: judging a model and its parameters from the one sample."""

from functools import partial
from typing import Any

import numpy as np

from chalklab.book.item import Item
from chalklab.evaluation.resampling import bootstrap, hold_out, jackknife, k_fold, leave_one_out
from chalklab.figures.chart import (
    GREY,
    INK,
    Axis,
    Chart,
    Figure,
    Guide,
    Histogram,
    Intervals,
    Layer,
    Line,
    Points,
)

from .samples import DEGREES, SEED, best_degree, degree_chart, mean_square, quartic, sine

FOLDS, TEST_SHARE, RESAMPLES = 5, 0.25, 2_000


def cross_validation(item: Item) -> None:
    sample, seed = quartic(item), item.seed()
    fits = sample.polynomials()
    methods: dict[str, Any] = {
        "hold-out": partial(hold_out, test_share=TEST_SHARE, random_state=seed),
        f"{FOLDS}-fold": partial(k_fold, folds=FOLDS, random_state=seed),
        "leave-one-out": leave_one_out,
    }
    errors = {}
    for name, validate in methods.items():
        results = (validate(fit, sample.X, sample.y) for fit in fits)
        errors[name] = [mean_square(each.truth - each.predicted) for each in results]
    expected = [sample.expected_error(fit) for fit in fits]
    item.values.update(
        folds=FOLDS,
        test_share=TEST_SHARE,
        errors=errors,
        choices=[[name, best_degree(each)] for name, each in errors.items()],
        best=best_degree(expected),
    )
    layers: list[Layer] = [
        Line(DEGREES, each, name, style, markers=True)
        for style, (name, each) in enumerate(errors.items())
    ]
    layers.append(Line(DEGREES, expected, "expected error", INK, "dashed"))
    alt = "Three validation estimates of the error against the degree, beside the expected error."
    figure = Figure("Choosing the degree without the true curve", alt, [degree_chart(layers)])
    item.figure("cross-validation", figure, sample.run, vary=SEED)

    fold, row = np.mgrid[1 : FOLDS + 1, 1 : 4 * FOLDS + 1]
    hidden = (row - 1) // 4 == fold - 1
    marks = [Points(row[~hidden], fold[~hidden], "fitted", GREY)]
    marks.append(Points(row[hidden], fold[hidden], "hidden, then predicted", 1))
    chart = Chart(Axis("row, after shuffling"), Axis("fold", (FOLDS + 0.5, 0.5)), marks)
    alt = "A line of rows for each fold, in each of which another part is hidden."
    item.figure("folds", Figure(f"{FOLDS}-fold validation", alt, [chart]))


def resampled_errors(item: Item) -> None:
    sample = sine(item, "estimated")
    model, terms = sample.model, sample.model.term_names()
    left_out = jackknife(model, sample.X, sample.y)
    redrawn = bootstrap(model, sample.X, sample.y, resamples=RESAMPLES, random_state=item.seed())
    spread = jackknife(np.var, sample.y)
    item.values.update(
        terms=terms,
        params=model.params_,
        errors=model.stderr_,
        jackknife_bias=np.round(left_out.bias, 10),
        jackknife_errors=left_out.stderr,
        bootstrap_errors=redrawn.stderr,
        resamples=RESAMPLES,
        variance={
            "plain": spread.estimate,
            "bias": spread.bias,
            "corrected": spread.estimate - spread.bias,
        },
    )
    intervals = {
        "formula": model.confidence_intervals(),
        "jackknife": left_out.interval(),
        "bootstrap": redrawn.interval(),
    }
    layers: list[Layer] = [
        Intervals(terms, model.params_, low, high, name, style)
        for style, (name, (low, high)) in enumerate(intervals.items())
    ]
    chart = Chart(Axis("parameter"), Axis(), [Guide("x", 0), *layers])
    alt = "Each parameter's interval by the formula, by the jackknife and by the bootstrap."
    figure = Figure("Three routes to a 95% interval", alt, [chart])
    item.figure("intervals", figure, sample.run, vary=SEED)

    counts, edges = np.histogram(redrawn.replicates[:, -1], bins=30)
    low, high = intervals["bootstrap"]
    ends = Guide("x", low[-1], "95% interval", INK), Guide("x", high[-1], style=INK)
    chart = Chart(
        Axis(f"parameter of {terms[-1]}"), Axis("resamples"), [Histogram(edges, counts), *ends]
    )
    alt = "A histogram of one parameter over the resamples, with the ends of its interval."
    item.figure(
        "bootstrap", Figure("The bootstrap's estimates", alt, [chart]), sample.run, vary=SEED
    )
