"""Files that a release wrote must open, and answer as they did, in every later one.

Never regenerate a folder under stored/. A new format version gets a new folder.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone

from chalklab import models
from chalklab.prediction.storage import VERSION

STORED = Path(__file__).parent / "stored"
FILES = sorted(STORED.glob("*/*.chalk"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_answers_as_it_did(path):
    case = json.loads((path.parent / "answers.json").read_bytes())[path.stem]
    rows = pd.DataFrame(case["rows"]) if isinstance(case["rows"], dict) else case["rows"]
    model = models.load_model(path)
    clone(model)  # it has every setting, also those that came later
    for method, expected in case["answers"].items():
        answer = getattr(model, method)(rows)
        if answer.dtype.kind == "f":
            np.testing.assert_allclose(answer, expected, rtol=1e-9, atol=1e-12)
        else:
            assert answer.tolist() == expected


def test_every_format_version_is_stored():
    assert {int(path.parent.name) for path in FILES} == set(range(1, VERSION + 1))


def test_every_public_estimator_is_stored():
    stored = b"".join(path.read_bytes() for path in FILES)
    for name in models.__all__:
        public = getattr(models, name)
        if isinstance(public, type) and issubclass(public, BaseEstimator):
            assert f'.{name}"'.encode() in stored, name
