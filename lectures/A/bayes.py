"""What naive Bayes estimates (A1), and the data on which that is not enough (A4)."""

from typing import Any

import numpy as np

from chalklab.arrays import Floats
from chalklab.book.item import Item, as_lectured
from chalklab.evaluation.run import Run
from chalklab.figures.chart import INK, Axis, Chart, Figure, Layer, Line, Points
from chalklab.models import GaussianNaiveBayes, LogisticRegression

from .view import PETALS, View, class_name

QUERIES = [(2.0, 0.5), (2.5, 1.0)]
REMOTE = (1.5, 4.0)  # like no flower at all
# Erratum 6: rows 1 and 2 of the lecture's matrix (1, length, width), taken for its columns 1 and 2.
MISREAD_ROWS = np.array([(1, 1.5, 0.4), (1, 5.6, 2.4)])


def setosa_estimates(item: Item) -> None:
    view = View.of(item, "setosa_naive_bayes", GaussianNaiveBayes, PETALS)
    model = view.model
    _report_estimates(item, "setosa", view.run)

    posteriors = model.predict_proba(view.for_model(QUERIES))
    item.values |= {
        "queries": _densities(view, np.array(QUERIES)) | {"posteriors": posteriors},
        "predicted": posteriors.argmax(axis=1),
        "remote": _densities(view, np.array([REMOTE])),
        "remote_posterior": model.predict_proba(view.for_model(REMOTE)).max(),
    }
    item.figure("normal-densities", _normal_densities(view), view.run)
    x, y = np.transpose(QUERIES)
    marks = Points(x, y, "new flower", INK, "star")
    regions = view.regions(model.predict(view.grid))
    figure = view.figure("Two new flowers", "with two new flowers", *regions, marks)
    item.figure("new-flowers", figure, view.run)
    item.claim("setosa.densities", _densities(view, MISREAD_ROWS.T)["densities"][:, 0])
    item.claim("setosa.predictions", item.values["predicted"])


@as_lectured
def misread_rows(item: Item) -> None:
    """Erratum 6."""
    view = View.of(item, "setosa_naive_bayes", GaussianNaiveBayes, PETALS)
    item.values |= {
        "classes": view.names,
        "lectured": _densities(view, MISREAD_ROWS.T),
        "corrected": _densities(view, MISREAD_ROWS[:, 1:]),
    }


def nasty_scores(item: Item) -> None:
    bayes = item.numeric_run("nasty_naive_bayes", GaussianNaiveBayes)
    _report_estimates(item, "nasty", bayes)
    view = View.of(item, "nasty_naive_bayes", GaussianNaiveBayes)
    logistic = item.run("nasty_logistic", LogisticRegression)
    item.values |= {
        "bayes": right_answers(item, bayes),
        "logistic": right_answers(item, logistic),
        "majority": bayes.estimator.class_counts_.max(),
        "degree": logistic.estimator.degree,
        "correlations": [
            np.corrcoef(view.points[bayes.train.y == label].T)[0, 1] for label in view.classes
        ],
    }
    (a, b), (x, y) = view.columns, view.points.T
    alone = _strips(view, "Each feature alone", {a: x, b: y})
    item.figure("nasty-alone", alone, bayes)
    combined = {f"{a} · {b}": x * y, f"{a} − {b}": x - y}
    item.figure("nasty-together", _strips(view, "The two features combined", combined), bayes)


def _normal_densities(view: View) -> Figure:
    """Show each class's fitted density along the first feature, over its rows."""
    at = list(view.run.train.X.columns).index(view.columns[0])
    low, high = view.plane.bounds[0]
    grid = np.linspace(low, high, 300)
    layers: list[Layer] = []
    for style, (label, name) in enumerate(zip(view.classes, view.names, strict=True)):
        mean, std = view.model.means_[style, at], view.model.stds_[style, at]
        density = np.exp(-(((grid - mean) / std) ** 2) / 2) / (std * np.sqrt(2 * np.pi))
        own = view.points[view.run.train.y == label, 0]
        layers.append(Points(own, np.zeros(len(own)), name, style))
        layers.append(Line(grid, density, style=style))
    chart = Chart(view.plane.x, Axis("density"), layers)
    alt = (
        f"A bell curve for each class along {view.columns[0]}, over the rows that it was fitted to."
    )
    return Figure("A normal density for each class", alt, [chart])


def _densities(view: View, points: Floats) -> dict[str, Floats]:
    logarithms = view.model.log_densities(view.for_model(points))
    return {"points": points, "densities": np.exp(logarithms)}


def _report_estimates(item: Item, topic: str, run: Run) -> None:
    model = run.estimator
    estimates = {
        "counts": model.class_counts_,
        "priors": model.priors_,
        "means": model.means_,
        "stds": model.stds_,
    }
    for name, value in estimates.items():
        item.claim(f"{topic}.{name}", value)
    item.values |= estimates | {
        "classes": [class_name(label) for label in model.classes_],
        "features": [run.axis_label(column) for column in run.train.X.columns],
    }


def right_answers(item: Item, run: Run) -> dict[str, Any]:
    found = item.scores(run, "train")
    return {"right": np.trace(found["confusion"]["counts"]), "rows": found["rows"]}


def _strips(view: View, title: str, quantities: dict[str, Floats]) -> Figure:
    """Lay each class's values of each quantity along a line of its own."""
    lines = range(len(view.classes))
    classes = Axis(limits=(len(lines) - 0.5, -0.5), ticks=list(lines), tick_labels=view.names)
    charts = []
    for name, values in quantities.items():
        of_class = [values[view.run.train.y == label] for label in view.classes]
        # Spread across the line, or the markers would hide each other.
        layers = [
            Points(own, line + np.linspace(-0.3, 0.3, len(own)), style=line)
            for line, own in enumerate(of_class)
        ]
        charts.append(Chart(Axis(name), classes, layers))
    alt = f"The values of {' and of '.join(quantities)}, in a strip for each class."
    return Figure(title, alt, charts, columns=2)
