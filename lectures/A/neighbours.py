"""Nearest neighbours over the Voronoi diagram (A5 to A7)."""

from typing import Any

import numpy as np

from chalklab.book.item import Item, as_lectured
from chalklab.evaluation.run import Run
from chalklab.figures.chart import GREY, Layer, Paths
from chalklab.models import KNNClassifier
from chalklab.models.voronoi import voronoi_edges

from .view import PETALS, View, class_name, rings, star

QUERY = (2.8, 0.9)
NEAR_OUTLIER = (3.5, 1.8)  # the lecture's query is too far away for the outlier to matter
K = "model.k=5,1"
MAX_NEIGHBOURS = 10


def nearest_flower(item: Item) -> None:
    view = View.of(item, "outlier_knn.clean", KNNClassifier, PETALS)
    model, query = view.model, view.for_model(QUERY)
    (distances,), (rows,) = model.kneighbors(query)
    marks = [star(QUERY), rings(view.points[rows], "nearest")]
    edges = _edges(view)
    for name, title, shows, layers in (
        ("query", "Which class is the star?", "with a query", marks),
        ("query-voronoi", "The Voronoi diagram", "with a query, in their cells", [*marks, edges]),
    ):
        item.figure(name, view.figure(title, shows, *layers, square=True), view.run, vary=K)
    item.values |= {
        "k": model.k,
        "euclidean": _is_euclidean(view),
        "query": QUERY,
        "nearest": view.points[rows[0]],
        "distance": distances[0],
        "predicted": class_name(model.predict(query)[0]),
        "rows": len(view.points),
        "distinct": len(np.unique(view.points, axis=0)),
    }


@as_lectured
def missing_edges(item: Item) -> None:
    """Erratum 7."""
    view = View.of(item, "outlier_knn.clean", KNNClassifier, PETALS)
    bounded = _edges(view, unbounded=False)
    drawn = {edge.tobytes() for edge in bounded.paths}
    missing = [edge for edge in _edges(view).paths if edge.tobytes() not in drawn]
    for side, title, lines in (
        ("lectured", "Bounded edges only", [bounded]),
        ("corrected", "Every edge", [bounded, Paths(missing, "unbounded edge")]),
    ):
        figure = view.figure(title, f"with {title.lower()} of their cells", *lines, square=True)
        item.figure(f"edges-{side}", figure, view.run)
    item.values |= {"unbounded": len(missing), "bounded": len(bounded.paths)}


def outlier(item: Item) -> None:
    noisy = View.of(item, "outlier_knn", KNNClassifier, PETALS)
    clean = View.of(item, "outlier_knn.clean", KNNClassifier).beside(noisy)
    answers = {}
    for state, view in {"without": clean, "with": noisy}.items():
        model = view.model
        answers[state] = model.predict(view.grid)
        layers = [
            *view.regions(answers[state]),
            *_cells(view),
            star(NEAR_OUTLIER),
            *_outliers(view),
        ]
        title = f"{model.k}-NN {state} the outlier"
        figure = view.figure(title, f"over the regions of {title}", *layers, square=True)
        item.figure(f"outlier-{state}", figure, view.run, vary=K)
        queries = view.for_model([NEAR_OUTLIER, QUERY])
        item.values[f"answers_{state}"] = [class_name(label) for label in model.predict(queries)]
    item.values |= {
        "k": noisy.model.k,
        "euclidean": _is_euclidean(noisy),
        "queries": [NEAR_OUTLIER, QUERY],
        "added": _added_points(noisy),
        "labels": [row[noisy.run.settings.data.target] for row in _extra_rows(noisy)],
        "rows": len(noisy.points),
        "redrawn": np.mean(answers["with"] != answers["without"]),
    }


def regions_by_k(item: Item) -> None:
    views = {
        "outlier": View.of(item, "outlier_knn", KNNClassifier),
        "classification": View.of(item, "classification_knn", KNNClassifier),
    }
    titles = {"outlier": "The outlier set", "classification": "The classification set"}
    ks = range(1, min(MAX_NEIGHBOURS, *(len(view.points) for view in views.values())) + 1)
    item.values["ks"] = list(ks)
    for name, view in views.items():
        model, marks = view.model, [*_cells(view), *_outliers(view)]
        answers = model.predict_each_k(view.grid, ks)
        for k, predicted in zip(ks, answers, strict=True):
            layers = [*view.regions(predicted), *marks]
            shows = f"over the regions of {k}-NN"
            figure = view.figure(f"{titles[name]}: k = {k}", shows, *layers, square=True)
            # Where one class wins everywhere, another distance has no boundary to move.
            vary = "model.p=1,2" if (predicted != predicted[0]).any() else ""
            item.figure(f"{name}-k{k}", figure, view.run, vary=vary)
        wrong = model.predict_each_k(view.for_model(view.points), ks) != view.run.train.y
        smallest = np.bincount(model.targets_).argmin()
        item.values[name] = {
            "rows": len(view.points),
            "euclidean": _is_euclidean(view),
            "outliers": len(_extra_rows(view)),
            "second_repeats_first": len(ks) > 1 and np.array_equal(*answers[:2]),
            "wrong": wrong.sum(axis=1),
            "smallest": view.names[smallest],
            "its_rows": np.sum(model.targets_ == smallest),
            "its_share": np.mean(answers == model.classes_[smallest], axis=1),
        }


@as_lectured
def lost_rows(item: Item) -> None:
    """Erratum 2."""
    whole = View.of(item, "classification_knn.corrected", KNNClassifier)
    short = View.of(item, "classification_knn", KNNClassifier).beside(whole)
    lost = whole.points[~whole.run.train.X.index.isin(short.run.train.X.index)]
    answers = {}
    for side, view in {"lectured": short, "corrected": whole}.items():
        variant = ".corrected" * (side == "corrected")
        model = view.model
        answers[side] = model.predict(view.grid)
        layers: list[Layer] = [*view.regions(answers[side]), rings(lost, "first row")]
        title = f"{model.k}-NN on {len(view.points)} rows"
        figure = view.figure(title, "over the regions of k-NN", *layers, square=True)
        item.figure(f"header-{side}", figure, view.run)
        item.values[side] = {
            "bayes_nasty": _class_counts(item.run(f"nasty_naive_bayes{variant}")),
            "classification": _class_counts(view.run),
        }
    item.values["redrawn"] = np.mean(answers["lectured"] != answers["corrected"])


def _class_counts(run: Run) -> list[int]:
    return list(np.unique(run.train.y, return_counts=True)[1])


def _extra_rows(view: View) -> list[Any]:
    return view.run.settings.data.extra_rows


def _added_points(view: View) -> list[list[float]]:
    return [[row[column] for column in view.columns] for row in _extra_rows(view)]


def _outliers(view: View) -> list[Layer]:
    return [rings(_added_points(view), "outlier")] if _extra_rows(view) else []


def _is_euclidean(view: View) -> bool:
    return (view.model.distance, view.model.p) == ("minkowski", 2)


def _cells(view: View) -> list[Layer]:
    """The Voronoi diagram explains a model's regions only if it has the same distance."""
    return [_edges(view)] if _is_euclidean(view) else []


def _edges(view: View, unbounded: bool = True) -> Paths:
    edges = voronoi_edges(view.points, view.plane.bounds, unbounded)
    return Paths(list(edges), "Voronoi edge", GREY, thin=True)
