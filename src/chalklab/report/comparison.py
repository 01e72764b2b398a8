"""The report of a comparison: one page that needs nothing else."""

import numpy as np

from chalklab.evaluation.comparison.results import (
    Calibration,
    Coefficients,
    Comparison,
    LearningCurve,
)
from chalklab.evaluation.metrics import METRICS, TITLES
from chalklab.evaluation.settings import BASELINE
from chalklab.figures.chart import GREY, Axis, Bars, Chart, Figure, Guide, Intervals, Layer, Line
from chalklab.figures.drawing import draw
from chalklab.figures.standard import confusion_figure, regions_figure, residual_figure
from chalklab.report.comparison_text import all_scores, deciding_scores, short_title
from chalklab.report.pages import render

NORMAL_REACH = 1.96


def comparison_page(found: Comparison, name: str, config: str) -> str:
    figures = comparison_figures(found)
    columns, rows = deciding_scores(found)
    return render(
        "comparison.html",
        name=name,
        found=found,
        metric=TITLES[found.settings.metric],
        lower_is_better=METRICS[found.settings.metric].lower_is_better,
        deciding=(columns, rows),
        baseline_score=next(row[1] for row in rows if row[0] == BASELINE),
        all_scores=all_scores(found),
        pictures={key: (draw(figure), figure.alt, key) for key, figure in figures.items()},
        config=config,
    )


def comparison_figures(found: Comparison) -> dict[str, Figure]:
    details, target = found.diagnostics, str(found.settings.target)
    figures = {"scores": _scores(found)}
    if details.confusion:
        figures["confusion"] = confusion_figure("Held-out predictions", details.confusion)
    else:
        title = "Held-out residuals"
        figures["residuals"] = residual_figure(title, details.truth, details.predicted, target)
    if details.calibration:
        figures["calibration"] = _calibration(details.calibration, target, bool(details.confusion))
    if details.learning_curve:
        figures["learning"] = _learning_curve(details.learning_curve, found.settings.metric)
    if plane := details.regions:
        title = (
            f"Decision regions, refitted on two {'columns' if plane.are_columns else 'components'}"
        )
        figures["regions"] = regions_figure(
            title, plane.predict, plane.points, plane.labels, plane.axes
        )
    if details.coefficients:
        figures["coefficients"] = _coefficients(details.coefficients, target, found.settings.task)
    return figures


def _score_axis(metric: str) -> Axis:
    lower = METRICS[metric].lower_is_better
    return Axis(f"{TITLES[metric]} ({'lower' if lower else 'higher'} is better)", percent=not lower)


def _scores(found: Comparison) -> Figure:
    metric, standings = found.settings.metric, found.verdict.standings
    low, high = zip(*(each.interval for each in standings), strict=True)
    values = {each.name: each.scores[metric] for each in standings}
    names = [short_title(each).replace("logistic regression", "logistic") for each in standings]
    layers: list[Layer] = [
        Guide("x", values[BASELINE]),
        Intervals(names, list(values.values()), low, high),
    ]
    alt = f"Each model's {TITLES[metric]} with its interval, as in the table above."
    return Figure(
        "Held-out scores with 95% intervals", alt, [Chart(_score_axis(metric), Axis(), layers)]
    )


def _calibration(bins: Calibration, target: str, classifies: bool) -> Figure:
    if not classifies:
        axes = Axis(f"mean predicted {target}"), Axis(f"mean actual {target}")
    elif bins.subject is None:
        axes = Axis("probability of the likeliest class"), Axis("how often it was right")
    else:
        axes = Axis(f"predicted probability of {bins.subject}"), Axis("observed share")
    for axis in axes:
        axis.percent = classifies
    both = np.concatenate([bins.promised, bins.observed, [0] if classifies else []])
    ends = [both.min(), both.max()]
    layers = [
        Line(ends, ends, "perfect", GREY, "dashed"),
        Line(bins.promised, bins.observed, bins.title.removeprefix("the "), markers=True),
    ]
    alt = (
        f"What was predicted against what happened, in {len(bins.promised)} bins of held-out rows."
    )
    return Figure("Calibration", alt, [Chart(*axes, layers)])


def _learning_curve(curve: LearningCurve, metric: str) -> Figure:
    layers = [
        Line(curve.rows, curve.held_out, "held-out rows", markers=True),
        Line(curve.rows, curve.training, "training rows", 1, "dashed", markers=True),
    ]
    alt = (
        f"Training and held-out {TITLES[metric]} as the training rows grow from "
        f"{curve.rows[0]:,} to {curve.rows[-1]:,}."
    )
    chart = Chart(Axis("training rows", log=True), _score_axis(metric), layers)
    return Figure("Learning curve", alt, [chart])


def _coefficients(found: Coefficients, target: str, task: str) -> Figure:
    names, values, reach = found.names, found.values, NORMAL_REACH * found.errors
    layer: Bars | Intervals = Intervals(names, values, values - reach, values + reach)
    if np.isnan(reach).all():
        layer = Bars(names, values)
    effect = target if task == "regression" else "the class's score"
    if found.favoured is not None:
        effect = f"the log odds of {found.favoured}"
    alt = f"Coefficients of a linear model. The largest is that of {found.names[0]}."
    chart = Chart(Axis(f"change in {effect}"), Axis(), [Guide("x", 0), layer])
    return Figure("Coefficients", alt, [chart])
