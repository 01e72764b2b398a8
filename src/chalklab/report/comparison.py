"""The report of a comparison: one page that needs nothing else."""

import numpy as np

from chalklab.evaluation.comparison.details import CalibrationCurve, LearningCurve, Thresholds
from chalklab.evaluation.comparison.results import Comparison
from chalklab.evaluation.comparison.wording import written_total
from chalklab.evaluation.metrics import METRICS, TITLES
from chalklab.evaluation.settings import BASELINE
from chalklab.figures.chart import GREY, Axis, Chart, Figure, Guide, Intervals, Layer, Line, Points
from chalklab.figures.drawing import draw
from chalklab.figures.standard import confusion_figure, regions_figure, residual_figure
from chalklab.figures.theme import Theme
from chalklab.report import comparison_tables as tables
from chalklab.report.comparison_text import all_scores, deciding_scores, decision_rule, short_title
from chalklab.report.pages import render
from chalklab.report.term_figures import effect_axis, term_figures

WHOLE_RANGE = (-0.02, 1.02)


def comparison_page(found: Comparison, name: str, config: str, theme: Theme) -> str:
    figures = comparison_figures(found)
    standings = {each.name: each for each in found.verdict.standings}
    return render(
        "comparison.html",
        name=name,
        found=found,
        standings=standings,
        baseline=standings[BASELINE],
        metric=found.metric,
        written_total=written_total,
        deciding=deciding_scores(found),
        all_scores=all_scores(found),
        decision_rule=decision_rule(found),
        tables=tables,
        effect_axis=effect_axis,
        pictures={key: (draw(each, "svg", theme), each.alt, key) for key, each in figures.items()},
        config=config,
    )


def comparison_figures(found: Comparison) -> dict[str, Figure]:
    details, target = found.details, str(found.settings.target)
    figures = {"scores": _scores(found)}
    if details.confusion:
        figures["confusion"] = confusion_figure("Held-out predictions", details.confusion)
    else:
        title = "Held-out residuals"
        figures["residuals"] = residual_figure(title, details.truth, details.predicted, target)
    if details.thresholds:
        figures |= _threshold_curves(details.thresholds, str(found.positive))
    if details.calibration:
        figures["calibration"] = _calibration(details.calibration, found.positive)
    if details.learning_curve:
        figures["learning"] = _learning_curve(details.learning_curve, found.settings.metric)
    if details.terms:
        with details.attempt("pictures of the terms"):
            figures |= term_figures(details.terms, effect_axis(found))
    if plane := details.regions:
        with details.attempt("decision regions"):
            title = "Decision regions, refitted on two columns"
            figures["regions"] = regions_figure(
                title, plane.predict, plane.points, plane.labels, plane.axes
            )
    return figures


def _score_axis(name: str) -> Axis:
    metric = METRICS[name]
    better = "lower" if metric.lower_is_better else "higher"
    return Axis(f"{metric.title} ({better} is better)", percent=metric.is_rate)


def _scores(found: Comparison) -> Figure:
    metric, standings = found.settings.metric, found.verdict.standings
    low, high = zip(*(each.interval for each in standings), strict=True)
    values = {each.name: each.scores[metric] for each in standings}
    layers: list[Layer] = [
        Guide("x", values[BASELINE]),
        Intervals(list(map(short_title, standings)), list(values.values()), low, high),
    ]
    alt = f"Each model's {TITLES[metric]} with its interval, as in the table above."
    return Figure(
        "Held-out scores with 95% intervals", alt, [Chart(_score_axis(metric), Axis(), layers)]
    )


def _threshold_curves(found: Thresholds, positive: str) -> dict[str, Figure]:
    (_, hits, alarms), (_, hit, alarm) = found.curve, found.in_use
    positives, negatives = found.positives, found.negatives
    recall = Axis(f"recall: share of {positive!r} caught", WHOLE_RANGE, percent=True)
    roc: list[Layer] = [
        Line([0, 1], [0, 1], "guessing", GREY, "dashed"),
        Line(alarms / negatives, hits / positives),
        Points([alarm / negatives], [hit / positives], "its threshold", 1, "star"),
    ]
    hits, alarms = hits[hits > 0], alarms[hits > 0]
    precision: list[Layer] = [
        Guide("y", positives / (positives + negatives), "guessing"),
        Line(hits / positives, hits / (hits + alarms)),
    ]
    if hit + alarm:
        precision += [Points([hit / positives], [hit / (hit + alarm)], "its threshold", 1, "star")]
    alarmed = Axis("share of the others falsely alarmed", WHOLE_RANGE, percent=True)
    right = Axis("precision: share of calls right", WHOLE_RANGE, percent=True)
    in_use = (
        f"The model's own threshold catches {hit:,.0f} of {positives:,.0f}, with {alarm:,.0f} "
        "false alarms."
    )
    return {
        "roc": Figure(
            f"ROC curve for {positive!r}",
            f"Recall against the false-alarm rate. {in_use}",
            [Chart(alarmed, recall, roc)],
        ),
        "precision_recall": Figure(
            f"Precision and recall for {positive!r}",
            f"Precision against recall. {in_use}",
            [Chart(recall, right, precision)],
        ),
    }


def _calibration(bins: CalibrationCurve, positive: str | None) -> Figure:
    labels = "probability of the likeliest class", "how often it was right"
    if positive is not None:
        labels = f"predicted probability of {positive!r}", "observed share"
    ends = [0, np.max([bins.predicted, bins.observed])]
    layers = [
        Line(ends, ends, "perfect", GREY, "dashed"),
        Line(bins.predicted, bins.observed, bins.title.removeprefix("the "), markers=True),
    ]
    alt = (
        f"What was predicted against what happened, in {len(bins.predicted)} bins of held-out rows."
    )
    x, y = (Axis(label, percent=True) for label in labels)
    return Figure("Calibration", alt, [Chart(x, y, layers)])


def _learning_curve(curve: LearningCurve, metric: str) -> Figure:
    layers = [
        Line(curve.rows, curve.held_out, "held-out rows", markers=True),
        Line(curve.rows, curve.training, "training rows", 1, "dashed", markers=True),
    ]
    alt = (
        f"Training and held-out {TITLES[metric]} as the training rows grow from "
        f"{curve.rows[0]:,} to {curve.rows[-1]:,}."
    )
    rows = Axis("training rows", log=True, ticks=curve.rows)
    rows.tick_labels = [f"{each:,}" for each in curve.rows]
    return Figure("Learning curve", alt, [Chart(rows, _score_axis(metric), layers)])
