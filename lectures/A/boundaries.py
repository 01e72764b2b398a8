"""The boundaries of naive Bayes and of logistic regression on three problems (A2)."""

from dataclasses import replace

import numpy as np

from chalklab.book.item import Item, as_lectured
from chalklab.figures.chart import GREY, Guide, Layer, Paths
from chalklab.figures.plane import Plane
from chalklab.models import GaussianNaiveBayes, LogisticRegression

from .bayes import right_answers
from .view import View, rings

DEVIATIONS = np.array([1, 2, 3])  # from the mean, at which density contours are drawn
WIDE = 4


def setosa_boundaries(item: Item) -> None:
    _five_figures(item, "setosa", "setosa_naive_bayes")


def versicolor_boundaries(item: Item) -> None:
    _five_figures(item, "versicolor", "versicolor_naive_bayes.corrected")


@as_lectured
def wrong_labels(item: Item) -> None:
    """Erratum 1."""
    corrected = View.of(item, "versicolor_naive_bayes.corrected", GaussianNaiveBayes)
    lectured = View.of(item, "versicolor_naive_bayes", GaussianNaiveBayes).beside(corrected)
    logistic = _logistic_boundary(item, "versicolor", corrected)[1]
    for side, view in {"lectured": lectured, "corrected": corrected}.items():
        item.values[side] = {"classes": view.names, "means": view.model.means_}
        figure = view.figure(
            f"Naive Bayes fitted to {' and '.join(reversed(view.names))}",
            "with the boundaries of naive Bayes and of logistic regression",
            _bayes_boundary(view),
            logistic,
        )
        item.figure(f"labels-{side}", figure, view.run)
    item.values["features"] = [corrected.run.axis_label(name) for name in corrected.run.train.X]


def nasty_boundaries(item: Item) -> None:
    _five_figures(item, "nasty", "nasty_naive_bayes")


def distant_boundary(item: Item) -> None:
    """The lecture draws this one boundary on a plane far wider than the data."""
    near = View.of(item, "nasty_naive_bayes", GaussianNaiveBayes)
    across, up = (replace(axis, limits=[-WIDE, WIDE]) for axis in (near.plane.x, near.plane.y))
    view = replace(near, plane=Plane(across, up))
    predicted = view.model.predict(view.grid)
    layers: list[Layer] = [*view.regions(predicted), _bayes_boundary(view)]
    shows = "small in the middle of the regions of naive Bayes"
    figure = view.figure("Naive Bayes, far from the data", shows, *layers, square=True)
    item.figure("nasty-wide", figure, view.run)
    x = np.linspace(-WIDE, WIDE, 8001)
    answers = view.model.predict(view.for_model(np.column_stack([x, np.zeros_like(x)])))
    areas = [np.mean(predicted == label) for label in view.classes]
    rarer = int(view.model.class_counts_.argmin())
    item.values |= {
        "wide": WIDE,
        "rarer": view.names[rarer],
        "its_area": areas[rarer],
        "rows": len(view.points),
        "rows_there": np.sum(
            view.model.predict(view.for_model(view.points)) == view.classes[rarer]
        ),
        "crossings": x[1:][answers[1:] != answers[:-1]],
        "features": view.columns,
    }


@as_lectured
def swapped_axes(item: Item) -> None:
    """Erratum 5."""
    view = View.of(item, "nasty_logistic", LogisticRegression)
    swapped = replace(view, columns=view.columns[::-1])
    sides = {
        "lectured": ("Boundary with its axes swapped", swapped),
        "corrected": ("Boundary on the axes of the points", view),
    }
    for side, (title, seen) in sides.items():
        line = seen.boundary(view.model, "logistic boundary")
        wrong = view.model.predict(seen.for_model(view.points)) != view.run.train.y
        item.values.setdefault("wrong", {})[side] = wrong.sum()
        misplaced = rings(view.points[wrong], "on the wrong side")
        shows = f"with {wrong.sum()} on the wrong side of the logistic boundary"
        item.figure(f"axes-{side}", view.figure(title, shows, line, misplaced), view.run)


def _five_figures(item: Item, topic: str, bayes_run: str) -> None:
    bayes = View.of(item, bayes_run, GaussianNaiveBayes)
    logistic, solid = _logistic_boundary(item, topic, bayes)
    dashed = _bayes_boundary(bayes)
    settings = bayes.run.settings
    positive = settings.data.positive
    name = settings.data_name if positive is None else f"{positive} against the rest".capitalize()

    def draw(key: str, view: View, title: str, shows: str, *layers: Layer) -> None:
        runs = [logistic.run, bayes.run] if key == "both" else [view.run]
        figure = view.figure(f"{name}: {title}", shows, *layers)
        vary = "model.degree=1,2" if runs[0] is logistic.run else ""
        item.figure(f"{topic}-{key}", figure, *runs, vary=vary)

    draw("data", bayes, "the data", "")
    draw(
        "densities",
        bayes,
        "class densities",
        "with each class's mean and density",
        *_density_layers(bayes),
    )
    for key, title, view, line in (
        ("bayes", "naive Bayes", bayes, dashed),
        ("logistic", "logistic regression", logistic, solid),
    ):
        regions = view.regions(view.model.predict(view.grid))
        draw(key, view, title, f"over the regions of {title}", *regions, line)
        item.values[key] = right_answers(item, view.run) | {"seen": bool(line.paths)}
    draw("both", bayes, "both boundaries", "with both models' boundaries", dashed, solid)

    answers = [view.model.predict(view.for_model(bayes.points)) for view in (bayes, logistic)]
    item.values |= {
        "classes": bayes.names,
        "counts": bayes.model.class_counts_,
        "deviations": DEVIATIONS,
        "degree": logistic.model.degree,
        "disagreements": np.sum(answers[0].astype(str) != answers[1].astype(str)),
    }


def _logistic_boundary(item: Item, topic: str, bayes: View) -> tuple[View, Paths]:
    view = View.of(item, f"{topic}_logistic", LogisticRegression).beside(bayes)
    return view, view.boundary(view.model, "logistic boundary")


def _bayes_boundary(view: View) -> Paths:
    return view.boundary(view.model, "naive Bayes boundary", "dashed")


def _density_layers(view: View) -> list[Layer]:
    """Return each class's mean as dashed lines, and the contours of its density."""
    model = view.model
    densities, peaks = model.log_densities(view.grid), model.log_densities(model.means_).diagonal()
    layers: list[Layer] = [
        Paths([], "mean", GREY, "dashed"),
        Paths([], "density", GREY, thin=True),
    ]
    for style, (density, peak) in enumerate(zip(densities.T, peaks, strict=True)):
        x, y = view.points[view.run.train.y == view.classes[style]].mean(axis=0)
        contours = view.plane.contours(density, *(peak - DEVIATIONS**2 / 2))
        layers += [Guide("x", x, style=style), Guide("y", y, style=style)]
        layers.append(Paths(contours, style=style, thin=True))
    return layers
