"""`chalklab compare` beside the same protocol written with scikit-learn."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import plain_protocol
from benchmarks.harness import Case, Growth
from benchmarks.plain_protocol import Scores, their_candidates, their_protocol
from chalklab import compare
from chalklab.files import read_json
from chalklab.pipeline.model_files import model_configs


def table_of(rows: int, classify: bool = True) -> pd.DataFrame:
    """Return 30 columns on different scales, of which five carry the signal."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 30))
    signal = X[:, :5].sum(axis=1) + random.normal(size=rows)
    table = pd.DataFrame(X * np.geomspace(0.1, 100, 30)).add_prefix("x")
    return table.assign(y=(signal > 0).astype(int) if classify else signal)


def candidates(table: pd.DataFrame, boosting: bool) -> list[str]:
    """Return those that scikit-learn has too. It has no additive model."""
    return list(their_candidates(table["y"].dtype.kind == "i", boosting))


def our_protocol(table: pd.DataFrame, boosting: bool) -> Scores:
    """Guards, nested folds, tests and the final fits: all but the report."""
    return dict(compare(table, "y", models=candidates(table, boosting)).scores.iloc[:, 0])


def our_command(table: pd.DataFrame) -> None:
    with tempfile.TemporaryDirectory() as out:
        compare(table, "y").save(out)


def scores_in(folder: Path) -> Scores:
    found = read_json(folder / "metrics.json")
    return {name: scores[found["metric"]] for name, scores in found["models"].items()}


def same_scores(ours: Scores, theirs: Scores) -> bool:
    """The two draw different samples to tune on and for k-NN, hence the 1%."""
    return ours.keys() == theirs.keys() and all(
        np.isclose(ours[name], theirs[name], rtol=0.01) for name in ours
    )


def cases() -> Iterator[Case]:
    configs = model_configs(None, [], 0)
    assert tuple(configs["logistic"]["compare"]["grid"]["l2"]) == plain_protocol.PENALTIES
    assert tuple(configs["knn"]["compare"]["grid"]["k"]) == plain_protocol.NEIGHBOURS
    their_protocol(table_of(15_000), False)  # starts its workers
    peer = "the same protocol in scikit-learn"
    for task, table in (
        ("classification", table_of(100_000)),
        ("regression", table_of(100_000, False)),
    ):
        ours, theirs = (partial(each, table, False) for each in (our_protocol, their_protocol))
        yield Case(f"`chalklab.compare`, 100,000 × 30, {task}", peer, ours, theirs, same_scores)


def growths() -> Iterator[Growth]:
    def prepare(rows: int) -> Callable[[], Any]:
        return partial(our_command, table_of(rows))

    yield Growth("compare, 30 columns, all candidates and the report", 20_000, prepare, "n")
