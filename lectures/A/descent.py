"""Logistic regression by gradient descent (A3): where it ends, how it gets there, how it fails."""

from itertools import pairwise
from string import ascii_lowercase
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.book.item import Item, LeftOut, as_lectured, matrix, refitted
from chalklab.data.wording import counted
from chalklab.evaluation.run import Run
from chalklab.figures.chart import INK, Axis, Chart, Dash, Figure, Guide, Layer, Line, Points
from chalklab.models import LogisticRegression
from chalklab.models.logistic import cost, gradient
from chalklab.models.polynomial import expand

from .view import View

EXAMPLES = {"setosa": "setosa", "versicolor": "versicolor", "nasty": "bayes_nasty"}
VARIANTS = {"lectured": "", "corrected": ".corrected"}
METHODS = {"batch": "gradient descent", "sgd": "mini-batch descent", "newton": "Newton's method"}
ENDINGS = {
    "converged": "it reached the optimum",
    "separation": "the classes are separable, so there is no optimum",
    "oscillating": "the cost is oscillating",
    "stalled": "the cost stopped changing short of the optimum",
    "cap": "it ran out of updates",
}
OFTEN = 0.05  # a cost that rises at this share of the updates shows a step that is too long
DASHES: list[Dash] = ["solid", "dashed", "dashdot"]
CHECKPOINTS = [1, 10, 15, 30, 100, 1000]  # updates, besides the last
STEP = "model.step=0.02,0.1"
ROUNDING = 1e-12
LAST_UPDATES = 40
SEGMENTS = 150  # into which a long history is cut for drawing


def first_steps(item: Item) -> None:
    """Descend on the intercept alone, whose cost is one curve, for one class of three."""
    ones, y = np.ones((3, 1)), np.array([1, 0, 0])
    path = [np.zeros(1)]
    for _ in range(3):
        path.append(path[-1] - 2 * gradient(path[-1], ones, y))
    grid = np.linspace(-1.3, 0.1, 100)[:, None]
    layers = [
        Line(grid[:, 0], [cost(theta, ones, y) for theta in grid], "cost"),
        Line(np.ravel(path), [cost(theta, ones, y) for theta in path], "updates", 1, markers=True),
    ]
    alt = "A bowl-shaped cost, with three ever shorter steps from zero towards its minimum."
    chart = Chart(Axis("θ"), Axis("cost"), layers)
    item.figure("first-steps", Figure("Three updates from θ = 0", alt, [chart]))


def coefficients(item: Item) -> None:
    item.values |= {"fits": {}, "omitted": {}, "terms": []}
    runs = {}
    for topic, title in EXAMPLES.items():
        try:
            run = runs[title] = _two_class_run(item, f"{topic}_logistic")
        except LeftOut as reason:
            # One example's new settings must not cost the others their claims.
            item.values["omitted"][title] = str(reason)
            continue
        item.claim(f"{topic}.theta", run.estimator.theta_[0])
        features = dict(zip(ascii_lowercase, run.train.X.columns, strict=False))
        terms = run.estimator.term_names(list(features))
        item.values["terms"] += [term for term in terms if term not in item.values["terms"]]
        item.values["fits"][title] = _summary(run.estimator) | {
            "theta": dict(zip(terms, run.estimator.theta_[0], strict=True)),
            "features": features,
        }
    if runs:
        models = {title: run.estimator for title, run in runs.items()}
        item.figure("descents", _cost_figure("The cost of each descent", models), *runs.values())


def moving_boundary(item: Item) -> None:
    run = _two_class_run(item, "setosa_logistic")
    view = View.of(item, "setosa_logistic", LogisticRegression)
    (costs,) = run.estimator.cost_history_
    last = len(costs) - 1
    item.values |= _summary(run.estimator) | {"frames": []}
    for update in [*(each for each in CHECKPOINTS if each < last), last]:
        model = run.estimator if update == last else refitted(run, tol=0, max_updates=update)
        after = f"after {counted(update, 'update')}"
        regions, line = view.regions(model.predict(view.grid)), view.boundary(model, "boundary")
        figure = view.figure(f"The boundary {after}", f"over the regions {after}", *regions, line)
        vary = STEP if line.paths and update > 1 else ""  # one step only scales θ
        item.figure(f"descent-boundary-{update}", figure, run, vary=vary)
        now = Points([update], [costs[update]], f"update {update:,}", INK, "ring")
        figure = _cost_figure(f"The cost {after}", {"cost": run.estimator}, now)
        item.figure(f"descent-cost-{update}", figure, run, vary=STEP)
        wrong = np.sum(model.predict(view.for_model(view.points)) != run.train.y)
        length = np.linalg.norm(model.coef_)
        item.values["frames"].append(
            {"update": update, "cost": costs[update], "wrong": wrong, "length": length}
        )


def long_step(item: Item) -> None:
    descent = _two_class_run(item, "versicolor_logistic")
    corrected = _two_class_run(item, "versicolor_logistic.corrected")
    least = corrected.estimator.cost_history_[0][-1]
    optimum = Guide("y", least, "cost of the corrected fit")
    figure = _cost_figure("Versicolor: the whole descent", {"cost": descent.estimator}, optimum)
    item.figure("versicolor-cost", figure, descent, vary="model.step=0.005,0.05")
    item.values |= {"descent": _summary(descent.estimator), "best": _summary(corrected.estimator)}


@as_lectured
def oscillation(item: Item) -> None:
    """Erratum 3."""
    for side, variant in VARIANTS.items():
        run = _two_class_run(item, f"versicolor_logistic{variant}")
        found = _summary(run.estimator)
        changes = np.diff(run.estimator.cost_history_[0])[-LAST_UPDATES:]
        updates = np.arange(found["updates"] + 1)[-len(changes) :]
        layers: list[Layer] = [Guide("y", 0, "no change"), Line(updates, changes, markers=True)]
        figure = Figure(
            f"The last updates of {found['method']}",
            f"The change in cost at each of the last {len(changes)} updates for versicolor.",
            [Chart(Axis("update"), Axis("change in cost"), layers)],
        )
        item.figure(f"oscillation-{side}", figure, run)
        item.values[side] = found


def separation(item: Item) -> None:
    """Scale the penalised fit's θ, which keeps its boundary, and follow both costs."""
    item.values["free"] = _summary(_two_class_run(item, "setosa_logistic").estimator)
    run = _two_class_run(item, "setosa_logistic.corrected")
    model = run.estimator
    item.values["penalised"] = _summary(model)
    terms, y = expand(matrix(run.train), model.degree), run.train.y == model.classes_[1]
    factors = np.linspace(0.25, 3, 100)
    lines = []
    for style, l2 in enumerate(dict.fromkeys([0, model.l2])):
        costs = [cost(factor * model.theta_[0], terms, y, l2) for factor in factors]
        label = f"penalty λ = {l2:g}" if l2 else "no penalty"
        lines.append(Line(factors, costs, label, style, DASHES[style]))
    chart = Chart(Axis("multiple of θ"), Axis("cost", log=True), lines)
    alt = "The cost of one boundary as its θ is scaled up, with and without a penalty."
    item.figure("separation", Figure("One boundary, with θ scaled up", alt, [chart]), run)


@as_lectured
def unfinished_descents(item: Item) -> None:
    """Erratum 4."""
    for side, variant in VARIANTS.items():
        runs = {
            EXAMPLES[topic]: _two_class_run(item, f"{topic}_logistic{variant}")
            for topic in ("setosa", "nasty")
        }
        models = {title: run.estimator for title, run in runs.items()}
        item.values[side] = {title: _summary(model) for title, model in models.items()}
        figure = _cost_figure(f"The cost, {'corrected' if variant else 'as lectured'}", models)
        item.figure(f"unfinished-{side}", figure, *runs.values())


def _two_class_run(item: Item, name: str) -> Run:
    run = item.numeric_run(name, LogisticRegression)
    if len(run.estimator.classes_) != 2 or run.estimator.n_updates_ == [0]:
        raise LeftOut(f"it needs {name} to have two classes and to make an update")
    return run


def _summary(model: LogisticRegression) -> dict[str, Any]:
    (reason,) = model.stop_reasons_
    rises = np.mean(np.diff(model.cost_history_[0]) > ROUNDING)
    return {
        "method": METHODS[model.solver],
        "step": None if model.solver == "newton" else model.step,
        "l2": model.l2,
        "updates": model.n_updates_[0],
        "cost": model.cost_history_[0][-1],
        "length": np.linalg.norm(model.coef_),
        "reason": reason,
        "why": ENDINGS[reason],
        "rises": rises,
        "overshoots": model.solver == "batch" and rises >= OFTEN,
    }


def _extremes(costs: Floats) -> Indices:
    """Pick the updates of least and greatest cost in each segment, so that oscillation shows."""
    ends = np.unique(np.geomspace(1, len(costs), SEGMENTS).round().astype(int))
    picks = [
        start + pick(costs[start:end])
        for start, end in pairwise(ends)
        for pick in (np.argmin, np.argmax)
    ]
    return np.unique([*picks, len(costs) - 1])


def _cost_figure(title: str, models: dict[str, Any], *marks: Layer) -> Figure:
    lines, endings = [], []
    for style, (name, model) in enumerate(models.items()):
        (costs,) = model.cost_history_
        updates = _extremes(costs)
        lines.append(Line(updates, costs[updates], name, style, DASHES[style]))
        endings.append(f"{name}: from {costs[0]:.3g} to {costs[-1]:.3g} in {updates[-1]:,} updates")
    chart = Chart(Axis("update", log=True), Axis("cost", log=True), [*lines, *marks])
    return Figure(title, f"On logarithmic axes, {'; '.join(endings)}.", [chart])
