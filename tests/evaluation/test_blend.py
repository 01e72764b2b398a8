"""The blend, which is scored from its members' held-out answers and saved from their fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import chalklab
from chalklab.models import save_model

MEMBERS = ["additive", "boosting", "forest"]


def table(rows, seed=0, classes=False):
    """A smooth part for the additive model, and a part in three columns that only trees find."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 4)), columns=list("abcd"))
    y = 2 * X["d"] + 3 * (X[["a", "b", "c"]] > 0).all(axis=1) + rng.normal(0, 0.4, rows)
    return X.assign(y=np.where(y > 1.2, "yes", "no") if classes else y)


@pytest.fixture(scope="module")
def numbers():
    return chalklab.compare(table(400), "y", folds=3)


def test_the_saved_blend_is_its_members_weighted_mean(numbers, tmp_path):
    save_model(numbers.models["blend"], tmp_path / "blend")
    blend, new = chalklab.load_model(tmp_path / "blend"), table(50, seed=1)
    members = np.array([numbers.models[name].predict(new) for name in MEMBERS])
    assert sum(blend[-1].weights) == pytest.approx(1)
    assert_allclose(blend.predict(new), blend[-1].weights @ members)
    assert MEMBERS[np.argmax(blend[-1].weights)] == numbers.scores["rmse"][MEMBERS].idxmin()
    refitted = clone(blend).fit(table(400).drop(columns="y"), table(400)["y"])
    assert_allclose(refitted.predict(new), blend.predict(new))


def test_each_fold_has_weights_of_its_own(numbers):
    found = []
    for _, fold in numbers.predictions.groupby("fold"):
        members = fold[[f"prediction_{name}" for name in MEMBERS]]
        weights, residual, *_ = np.linalg.lstsq(members, fold["prediction_blend"])
        assert residual < 1e-12
        found.append(tuple(weights.round(2)))
    assert len(set(found)) == 3


@pytest.mark.parametrize("options", [{"cost": "5:1"}, {"metric": "balanced_accuracy"}, {}])
def test_a_test_set_scores_the_saved_blend_and_does_not_weigh_it(options):
    train, test = table(150, classes=True), table(200, seed=1, classes=True)
    found = chalklab.compare(train, "y", test=test, folds=2, **options)
    blend = found.models["blend"]
    assert found.predictions["prediction_blend"].tolist() == blend.predict(test).tolist()
    if options:
        assert 0 < blend[-1].priors_[1] < 0.45
    else:
        shuffled = test.assign(y=test["y"].to_numpy()[::-1])
        other = chalklab.compare(train, "y", test=shuffled, folds=2).models["blend"]
        assert other[-1].weights == blend[-1].weights


def test_a_list_of_models_gets_no_blend():
    found = chalklab.compare(table(60), "y", models=["additive", "forest"], folds=2)
    assert set(found.models) == {"additive", "forest", "baseline"}
