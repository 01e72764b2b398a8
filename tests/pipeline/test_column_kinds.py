"""Times, durations, limits and the user's declarations, from a file to its predictions."""

import numpy as np
import pandas as pd
import pytest
from mlflow.models import Model

import chalklab
from chalklab.data.options import ReadOptions
from chalklab.pipeline.predict import predict
from chalklab.tracking.model_folder import write_model

pytestmark = pytest.mark.slow
OPTIONS = {"models": ["linear"], "kinds": {"zip": "category"}, "missing": [-999]}


@pytest.fixture(scope="module")
def visits():
    """The target is a sum of each column's effect, with noise of deviation 0.2."""
    rng, rows = np.random.default_rng(0), 160
    minute, hours = rng.integers(0, 1440, rows), rng.integers(1, 40, rows)
    lead, place = rng.lognormal(size=rows).round(2), rng.integers(0, 3, rows)
    effects = np.cos(2 * np.pi * minute / 1440) + hours / 10 + np.where(lead < 0.5, -2, lead)
    return pd.DataFrame(
        {
            "at": [f"{each // 60}:{each % 60:02}" for each in minute],
            "took": [f"{each}:00:00" for each in hours],
            "lead": np.where(lead < 0.5, "<0.5", lead.astype(str)),
            "zip": 61000 + place,
            "age": np.where(np.arange(rows) % 10 == 0, -999, rng.integers(20, 60, rows)),
            "y": effects + 3 * (place == 1) + rng.normal(0, 0.2, rows),
        }
    )


def test_new_rows_are_read_as_training_was(visits, tmp_path, capsys):
    visits[:120].to_csv(tmp_path / "old.csv", index=False)
    visits[120:].to_csv(tmp_path / "new.csv", index=False)
    result = chalklab.compare(tmp_path / "old.csv", "y", test=tmp_path / "new.csv", **OPTIONS)
    result.save(tmp_path / "out")
    model = tmp_path / "out" / "models" / "best.chalk"
    predict(model, tmp_path / "new.csv", tmp_path / "answers.csv", ReadOptions())
    errors = pd.read_csv(tmp_path / "answers.csv")["prediction"] - visits["y"][120:].to_numpy()
    assert np.sqrt(np.mean(errors**2)) < 0.3
    assert "as missing: '-999'" in capsys.readouterr().err
    (logged := tmp_path / "logged").mkdir()
    write_model(model, logged, "run", "model")
    needed = list(Model.load(logged).load_input_example(str(logged)))
    assert needed == ["at", "took", "lead", "zip", "age"]


@pytest.mark.parametrize("column", ["at", "took"])
def test_times_and_durations_can_order_the_folds(visits, column):
    scored = chalklab.compare(visits, "y", time=column, **OPTIONS).predictions
    moments = pd.to_timedelta(visits[column] + ":00" * (column == "at"))[scored.index]
    spans = moments.groupby(scored["fold"]).agg(["min", "max"])
    assert (spans["max"][:-1].to_numpy() < spans["min"][1:].to_numpy()).all()
