"""How often `compare` claims a link that is not there, finds one that is, and bounds a score.

Every table is drawn from a known population. `python -m benchmarks.verdicts --help` runs a part.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

from chalklab.data.dataset import Dataset
from chalklab.evaluation.comparison.protocol import run_comparison
from chalklab.evaluation.comparison.results import Comparison
from chalklab.evaluation.fitting import predict_rows
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.problem import Problem
from chalklab.evaluation.settings import BASELINE, ComparisonSettings
from chalklab.pipeline.model_files import model_configs

FEW_MODELS = ("linear", "logistic", "glm", "knn")  # two or three of them suit each task
UNTUNED = {"l2": 10.0, "k": 9}
TRIALS, DEFAULT_TRIALS, MIN_FOR_A_RATE = 100, 4, 40
NEW_ROWS = 10_000  # that measure a saved model's true score
Random = np.random.Generator


@dataclass(frozen=True)
class Kind:
    """A kind of table: `draw` takes a random generator and a number of rows."""

    name: str
    draw: Callable[[Random, int], pd.DataFrame]
    rows: int
    options: dict[str, Any] = field(default_factory=dict)

    def tables(self, seed: int) -> Iterator[pd.DataFrame]:
        for trial in count():
            yield self.draw(np.random.default_rng([seed, trial, *self.name.encode()]), self.rows)


def _table(X: Any, y: Any, **more: Any) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(y=y, **more)


def numbers(
    random: Random, rows: int, columns: int = 5, r2: float = 0, noise: str = "normal"
) -> pd.DataFrame:
    X = random.normal(size=(rows, columns))
    errors = random.standard_t(3, rows) if noise == "t" else random.normal(size=rows)
    y = np.sqrt(r2 / columns) * X.sum(axis=1) + np.sqrt(1 - r2) * errors
    return _table(X, np.exp(y) if noise == "log-normal" else y)


def labels(
    random: Random, rows: int, columns: int = 5, slope: float = 0, share: float = 0.5
) -> pd.DataFrame:
    X = random.normal(size=(rows, columns))
    odds = slope * X.sum(axis=1) / np.sqrt(columns) + special.logit(share)
    return _table(X, random.logistic(size=rows) < odds)


def heavy_tails(random: Random, rows: int) -> pd.DataFrame:
    return _table(random.lognormal(0, 1.5, (rows, 5)), random.lognormal(0, 1.5, rows))


def categories(random: Random, rows: int) -> pd.DataFrame:
    """Rare values on both sides, where one coincidence looks like a law."""
    chances = 0.6 ** np.arange(8) / (0.6 ** np.arange(8)).sum()
    y = random.choice(list("abcd"), rows, p=[0.7, 0.2, 0.06, 0.04])
    return _table(random.choice(list("abcdefgh"), (rows, 4), p=chances), y)


def groups(random: Random, rows: int, r2: float = 0, classify: bool = False) -> pd.DataFrame:
    """Groups of unequal sizes, each with its own level in every column and in the target."""
    group = np.repeat(np.arange(rows), random.geometric(1 / 6, rows))[:rows]
    values = (
        random.normal(size=(rows, 5))[group] + 0.5 * random.normal(size=(rows, 5))
    ) / 1.25**0.5
    y = np.sqrt(r2) * values[:, 0] + np.sqrt(1 - r2) * values[:, -1]
    return _table(values[:, :-1], y > 0 if classify else y, group=group)


def copies(random: Random, rows: int) -> pd.DataFrame:
    table = labels(random, rows // 3)
    return table.iloc[random.integers(len(table), size=rows)].reset_index(drop=True)


def walks(random: Random, rows: int, columns: int = 1, classify: bool = False) -> pd.DataFrame:
    y, *X = random.normal(size=(columns + 1, rows)).cumsum(axis=1)
    return _table(np.transpose(X), y > np.median(y) if classify else y, time=np.arange(rows))


def in_time(random: Random, rows: int, r2: float) -> pd.DataFrame:
    return numbers(random, rows, r2=r2).assign(time=np.arange(rows))


def curved(random: Random, rows: int, classify: bool = False) -> pd.DataFrame:
    X = random.uniform(-1, 1, (rows, 3))
    if classify:
        return _table(X, (X[:, 0] * X[:, 1] > 0) ^ (random.random(rows) < 0.2))
    return _table(X, np.cos(np.pi * X[:, 0]) + random.normal(size=rows))


def counts(
    random: Random, rows: int, slope: float = 0, dispersed: bool = False, exposed: bool = False
) -> pd.DataFrame:
    """An exposure grows with the first column, which must not pass for a link to the rate."""
    X = random.normal(size=(rows, 5))
    years = np.exp(0.7 * X[:, 0] + 0.5 * random.normal(size=rows)) if exposed else 1
    mean = 1.2 * years * np.exp(slope * X[:, 1:].sum(axis=1) / 2)
    y = random.poisson(mean * random.gamma(1, 1, rows) if dispersed else mean)
    return _table(X, y, **({"years": years} if exposed else {}))


def spending(random: Random, rows: int, slope: float = 0) -> pd.DataFrame:
    """Nothing in two rows of five, and else a log-normal amount."""
    X = random.normal(size=(rows, 5))
    amounts = random.lognormal(5 + slope * X.sum(axis=1) / np.sqrt(5), 1)
    return _table(X, amounts * (random.random(rows) < 0.6))


def surveyed(
    random: Random, rows: int, draw: Callable[[Random, int], pd.DataFrame]
) -> pd.DataFrame:
    """Sample unevenly, by the first column and the target, and so with a link that is not there."""
    people = draw(random, 12 * rows)
    is_favoured = (people["x0"] > 0) == (people["y"] > people["y"].mean())
    chances = np.where(is_favoured, 0.4, 0.1) * random.uniform(0.3, 1, len(people))
    return people.assign(w=1 / chances)[random.random(len(people)) < chances].iloc[:rows]


def tabulated(random: Random, rows: int, slope: float = 0) -> pd.DataFrame:
    """A cross-table of so many cases."""
    X = random.integers(4, size=(rows, 2))
    cases = _table(X, random.logistic(size=rows) < slope * (X.sum(axis=1) - 3))
    return cases.value_counts().rename("n").reset_index()


def repeated(random: Random, rows: int) -> pd.DataFrame:
    return labels(random, rows).assign(n=random.geometric(0.3, rows))


EXPOSURE, WEIGHT, FREQUENCY = {"exposure": "years"}, {"weight": "w"}, {"frequency": "n"}
COUNTS = {"task": "regression"}
GROUP, TIME = {"group": "group"}, {"time": "time"}
AVERAGE_PRECISION = {"metric": "average_precision"}
NULLS = [
    Kind("balanced classes", labels, 100),
    Kind("a 10% class", partial(labels, share=0.1), 200),
    Kind("the same by average precision", partial(labels, share=0.1), 200, AVERAGE_PRECISION),
    Kind("rare classes and categories", categories, 120),
    Kind("normal numbers", numbers, 100),
    Kind("tiny, classes", partial(labels, columns=2), 20),
    Kind("tiny, numbers", partial(numbers, columns=2), 15),
    Kind("heavy tails", heavy_tails, 100),
    Kind("wide: 200 columns", partial(labels, columns=200), 40),
    Kind("grouped numbers", groups, 150, GROUP),
    Kind("grouped classes", partial(groups, classify=True), 150, GROUP),
    Kind("copied rows", copies, 150),
    Kind("two random walks", walks, 200, TIME),
    Kind("five random walks, classes", partial(walks, columns=4, classify=True), 200, TIME),
    Kind("counts", partial(counts, dispersed=True), 150, COUNTS),
    Kind("counts, exposure", partial(counts, dispersed=True, exposed=True), 150, EXPOSURE),
    Kind("amounts with zeros", spending, 150),
    Kind("weights, numbers", partial(surveyed, draw=numbers), 200, WEIGHT),
    Kind("weights, classes", partial(surveyed, draw=labels), 200, WEIGHT),
    Kind("frequencies, cross-table", tabulated, 300, FREQUENCY),
    Kind("frequencies, measurements", repeated, 80, FREQUENCY),
]
LINEAR_SIGNALS = [
    Kind("R² = 0.25", partial(numbers, r2=0.25), 100),
    Kind("R² = 0.25, 20 columns", partial(numbers, columns=20, r2=0.25), 100),
    Kind("R² = 0.015", partial(numbers, r2=0.015), 1000),
    Kind("R² = 0.5, tiny", partial(numbers, columns=2, r2=0.5), 20),
    Kind("log-normal target", partial(numbers, r2=0.25, noise="log-normal"), 100),
    Kind("in time order", partial(in_time, r2=0.15), 200, TIME),
    Kind("balanced classes", partial(labels, slope=1), 100),
    Kind("a 28% class", partial(labels, slope=0.45, share=0.28), 500),
    Kind("a 5% class", partial(labels, slope=0.8, share=0.04), 500),
]
# Strong enough that a classical test nearly always gives p < 0.001, so no table is passed over.
WEIGHTED_SIGNALS = [
    Kind("counts", partial(counts, slope=0.4), 200, COUNTS),
    Kind("counts, exposure", partial(counts, slope=0.4, exposed=True), 200, EXPOSURE),
    Kind("amounts with zeros", partial(spending, slope=0.8), 400),
    Kind("weights, numbers", partial(surveyed, draw=partial(numbers, r2=0.25)), 200, WEIGHT),
    Kind("weights, classes", partial(surveyed, draw=partial(labels, slope=1)), 300, WEIGHT),
    Kind("frequencies, cross-table", partial(tabulated, slope=0.4), 300, FREQUENCY),
]
CURVED_SIGNALS = [
    Kind("a cosine", curved, 150),
    Kind("a noisy XOR", partial(curved, classify=True), 200),
]
SCORED = [
    Kind("normal noise", partial(numbers, r2=0.5), 100),
    Kind("normal noise, few rows", partial(numbers, columns=2, r2=0.5), 30),
    Kind("log-normal target", partial(numbers, r2=0.25, noise="log-normal"), 200),
    Kind("Student's t₃ noise", partial(numbers, r2=0.8, noise="t"), 200),
    Kind("grouped", partial(groups, r2=0.5), 200, GROUP),
    Kind("accuracy", partial(labels, slope=2), 150),
    Kind("accuracy, no link", labels, 100),
    Kind("balanced accuracy", partial(labels, slope=1.5, share=0.08), 300),
    *(
        Kind(metric, partial(labels, slope=1.5, share=0.2), 200, {"metric": metric})
        for metric in ("log_loss", "roc_auc", "average_precision")
    ),
    Kind("cost", partial(labels, slope=1.5, share=0.2), 200, {"cost": "5:1"}),
    Kind("counts", partial(counts, slope=0.4, dispersed=True), 300, COUNTS),
    Kind("counts, exposure", partial(counts, slope=0.4, exposed=True), 300, EXPOSURE),
    Kind("amounts with zeros", partial(spending, slope=0.5), 400),
    Kind("weights, numbers", partial(surveyed, draw=partial(numbers, r2=0.5)), 200, WEIGHT),
    Kind("weights, classes", partial(surveyed, draw=partial(labels, slope=2)), 200, WEIGHT),
    Kind("frequencies, cross-table", partial(tabulated, slope=0.6), 300, FREQUENCY),
]


@cache
def _configs(models: Sequence[str]) -> dict[str, Any]:
    """Return the default models or, since tuning takes most of the time, a few untuned ones."""
    configs = model_configs(None, list(models), 0)
    for file, config in configs.items() if models else ():
        grid = {key: [value] for key, value in UNTUNED.items() if key in config}
        suits = [{"metric": "deviance"} if file == "glm" else {}]
        configs[file] = config | {"compare": {"grid": grid, "suits": suits}}
    return configs


def compared(kind: Kind, table: pd.DataFrame, models: Sequence[str]) -> tuple[Problem, Comparison]:
    problem = make_problem(Dataset(table), ComparisonSettings("y", **kind.options))
    return problem, run_comparison(problem, _configs(models))


def classical_p(table: pd.DataFrame) -> float:
    """Return the p-value of the F-test or, for two classes, of the likelihood-ratio test."""
    X, y = table.filter(like="x").to_numpy(), table["y"].to_numpy()
    rows, columns = X.shape
    if y.dtype == bool:
        chances = LogisticRegression(C=np.inf).fit(X, y).predict_proba(X)[:, 1]
        ratio = stats.bernoulli.logpmf(y, chances) - stats.bernoulli.logpmf(y, y.mean())
        return stats.chi2.sf(2 * ratio.sum(), columns)
    r2 = 1 - np.linalg.lstsq(np.c_[np.ones(rows), X], y)[1][0] / (rows * y.var())
    return stats.beta.sf(r2, columns / 2, (rows - columns - 1) / 2)


def claims(kind: Kind, trials: int, models: Sequence[str], seed: int = 0) -> list[bool]:
    """Return whether each table's verdict is that a model beats the baseline."""
    tables = kind.tables(seed)
    if kind in LINEAR_SIGNALS:
        tables = (table for table in tables if classical_p(table) < 0.001)
    usable = (table for table in tables if (table["y"] != table["y"].mode()[0]).sum() > 1)
    return [compared(kind, t, models)[1].verdict.beats_baseline for t in islice(usable, trials)]


def coverage(kind: Kind, trials: int, models: Sequence[str], seed: int = 0) -> list[bool]:
    """Return whether each model's interval holds its saved fit's score on new rows."""
    covered = []
    for trial, table in enumerate(islice(kind.tables(seed), trials)):
        problem, found = compared(kind, table, models)
        new = kind.draw(np.random.default_rng([seed, trial]), NEW_ROWS)
        y, settings = (
            new["y"].to_numpy(np.intp if problem.task.classifies else float),
            problem.settings,
        )
        weights, exposure = (
            new[name].to_numpy(float) if name else None
            for name in (settings.weight or settings.frequency, settings.exposure)
        )
        future = replace(
            problem, table=new[list(problem.roles)], y=y, weights=weights, exposure=exposure
        )
        for each in found.verdict.standings:
            if each.name == BASELINE and problem.metric.is_rate:
                continue  # such as a balanced accuracy of exactly 50%, which no interval can miss
            answers = predict_rows(future, found.models[each.name], np.arange(len(y)))
            truth = problem.metric(y, answers)
            covered.append(each.interval[0] <= truth <= each.interval[1])
    return covered


PARTS = {
    "false claims": (NULLS, claims, 0, 0.05),
    "signals found": (LINEAR_SIGNALS + CURVED_SIGNALS + WEIGHTED_SIGNALS, claims, 0.9, 1),
    "coverage": (SCORED, coverage, 0.91, 0.98),
}
COLUMNS = ["Rate", "Table", "Rows", "Target", "Few models", "Default models"]


def rows_of(
    trials: int, default_trials: int, words: str = "", seed: int = 0
) -> Iterator[list[str]]:
    for part, (kinds, measure, least, most) in PARTS.items():
        target, totals = f"{100 * least:.0f}–{most:.0%}", ([], [])
        for kind in (each for each in kinds if words in f"{part} {each.name}"):
            found = measure(kind, trials, FEW_MODELS, seed), measure(kind, default_trials, (), seed)
            totals = totals[0] + found[0], totals[1] + found[1]
            yield [part, kind.name, str(kind.rows), target, *(_rate(e, least, most) for e in found)]
        if any(totals):
            yield [part, "all", "", target, *(_rate(each, least, most) for each in totals)]


def _rate(found: list[bool], least: float, most: float) -> str:
    counts = f"{sum(found)} of {len(found)}"
    if len(found) < MIN_FOR_A_RATE:
        return counts
    return f"{counts} ({np.mean(found):.1%})" + " **missed**" * (
        not least <= np.mean(found) <= most
    )


def table() -> tuple[list[str], Iterator[list[str]]]:
    return COLUMNS, rows_of(TRIALS, DEFAULT_TRIALS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts")
    parser.add_argument("--trials", type=int, default=TRIALS, help="with the few models")
    parser.add_argument("--default-trials", type=int, default=DEFAULT_TRIALS)
    parser.add_argument("-k", dest="words", default="", help="only rows that hold these words")
    parser.add_argument("--seed", type=int, default=0)
    for cells in rows_of(**vars(parser.parse_args())):
        print(f"| {' | '.join(cells)} |", flush=True)
