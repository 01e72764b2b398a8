"""The check must be able to fail: each published value is nudged just past its tolerance."""

import numpy as np
import pytest

from chalklab.evaluation.claims import (
    Evidence,
    central_interval,
    check_claims,
    lectured,
    published,
    summary,
)


def verdict(claim, ours, changes=(), origin="original"):
    group = lectured()[claim]
    runs = {group["run"]: Evidence(group["settings"] | dict(changes), origin)}
    computed = {} if ours is None else {claim: ours}
    return next(each for each in check_claims(computed, runs) if each["id"] == claim)


def nudged(value, claim, factor):
    """Move the last number by `factor` tolerances. An exact value changes for a factor above 1."""
    if isinstance(value, dict):
        return dict(zip(value, nudged(list(value.values()), claim, factor), strict=True))
    if isinstance(value, list):
        return [*value[:-1], nudged(value[-1], claim, factor)]
    if isinstance(value, float):
        return value + factor * (claim.get("abs_tol", 0) + claim.get("rel_tol", 0) * abs(value))
    return value if factor < 1 else value + type(value)(1)


def test_every_published_value_has_its_run():
    assert len(published()) == 38
    assert lectured().keys() == published().keys()


@pytest.mark.parametrize("name", published())
def test_a_value_passes_inside_its_tolerance_and_fails_outside(name):
    claim = published()[name]
    if "inside_central" in claim:
        near, far = (np.add.outer([low, low + 2], claim["value"]).tolist() for low in (-1, 0.001))
        assert verdict(name, {"computed": 0, "interval": near})["status"] == "consistent"
        assert verdict(name, {"computed": 0, "interval": far})["status"] == "failed"
    else:
        near, far = (nudged(claim["value"], claim, factor) for factor in (0.9, 1.1))
        assert verdict(name, {"computed": near})["status"] == "reproduced"
        assert verdict(name, {"computed": far})["status"] == "failed"


@pytest.mark.parametrize("ours", [None, {"computed": [None, None]}, {"computed": [2 / 3]}])
def test_a_missing_undefined_or_short_value_fails(ours):
    assert verdict("setosa.priors", ours)["status"] == "failed"


def test_a_changed_setting_or_a_stand_in_is_not_checked_and_says_why():
    changed = verdict("setosa.theta", None, {"model.step": 0.2})
    assert changed["status"] == "not checked"
    assert changed["reason"] == "model.step of setosa_logistic is 0.2, where the lecture has 0.1"
    stand_in = verdict("nasty.counts", {"computed": [69, 30]}, origin="stand-in")
    assert stand_in["status"] == "not checked"
    assert "1 not checked: data/raw/ lacks bayes_nasty.tsv" in summary([changed, stand_in])


def test_the_central_interval_leaves_out_a_twentieth_of_a_percent_on_each_side():
    assert central_interval("sine.full_rss", np.arange(10_001)) == pytest.approx([5, 9995])


def test_a_published_value_with_no_run_named_fails(monkeypatch):
    monkeypatch.setattr("chalklab.evaluation.claims.lectured", dict)
    assert {each["status"] for each in check_claims({}, {})} == {"failed"}
