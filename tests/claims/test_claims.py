"""The check must be able to fail: each published value is nudged just past its tolerance."""

import json

import numpy as np
import pytest

from chalklab.claims.published import Published
from chalklab.claims.verdicts import RunSummary, central_interval, check_claims, summary
from chalklab.pipeline.project import TEMPLATE
from chalklab.pipeline.stages.check import rounded_verdict

LECTURES = [Published.of(folder) for folder in sorted(TEMPLATE.glob("lectures/*/"))]
LECTURE_OF = {name: lecture for lecture in LECTURES for name in lecture.claims}


def verdict(name, ours, changes=(), lacks=""):
    lecture = LECTURE_OF[name]
    run = lecture.claims[name]["run"]
    runs = {run: RunSummary(lecture.settings[run] | dict(changes), lacks, {})}
    computed = {} if ours is None else {name: ours}
    return next(each for each in check_claims(lecture, computed, runs) if each["id"] == name)


def nudged(value, claim, factor):
    """Move the last number by `factor` tolerances. An exact value changes for a factor above 1."""
    if isinstance(value, dict):
        return dict(zip(value, nudged(list(value.values()), claim, factor), strict=True))
    if isinstance(value, list):
        return [*value[:-1], nudged(value[-1], claim, factor)]
    if isinstance(value, float):
        return value + factor * (claim.get("abs_tol", 0) + claim.get("rel_tol", 0) * abs(value))
    return value if factor < 1 else value + type(value)(1)


def test_every_published_value_is_there():
    assert len(LECTURE_OF) == 38


@pytest.mark.parametrize("name", LECTURE_OF)
def test_a_value_passes_inside_its_tolerance_and_fails_outside(name):
    claim = LECTURE_OF[name].claims[name]
    if "inside_central" in claim:
        near, far = (
            json.dumps(np.add.outer([low, low + 2], claim["value"]).tolist()) for low in (-1, 0.001)
        )
        assert verdict(name, {"computed": 0, "replications": near})["status"] == "consistent"
        assert verdict(name, {"computed": 0, "replications": far})["status"] == "failed"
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
    stand_in = verdict("nasty.counts", {"computed": [69, 30]}, lacks="bayes_nasty.tsv")
    assert stand_in["status"] == "not checked"
    assert "1 not checked: data/raw/ lacks bayes_nasty.tsv" in summary([changed, stand_in])


def test_the_central_interval_leaves_out_a_twentieth_of_a_percent_on_each_side():
    assert central_interval(0.999, np.arange(10_001)) == pytest.approx([5, 9995])


@pytest.mark.parametrize(
    ("written", "inside", "outside"),
    [
        ("value: 0.50", 0.5049, 0.5051),
        ("value: 0.5", 0.549, 0.551),
        ("value: .97", 0.965, 0.9649),
        ("value: 1.2e-8", 1.24e-8, 1.26e-8),
        ("value: 3e5", 3.4e5, 3.6e5),
        ("value: 84%", 0.8395, 0.846),
        ("value: 96.10 %", 0.96104, 0.9611),
        ("value: 95", 95.0, 95.01),
        ("value: 12345678", 12345678.0, 12345679),
        ("value: 19.03321527", 19.03320648, 19.0329),
        ("value: 1.3e-19", 1.6e-20, 1e-9),
        ("value: '0.9595'", 0.95954, 0.95956),
        ("value: ['−1.50', '7', '1e-3']", [-1.504, 7, 0.0014], [-1.506, 7, 0.001]),
        ("value: '3.10'", "3.10", "3.1"),
        ("value: [0.7, 0.3]", {"no": 0.72, "yes": 0.28}, {"no": 0.28, "yes": 0.72}),
        ("value: [[1, 2], [3, 4]]", {"a": [1, 3], "b": [2, 4]}, {"a": [1, 2], "b": [3, 4]}),
        ("value: {0: 1.5, 1: 2.5}", [1.5, 2.5], [2.5, 1.5]),
        ("value: 1.5", [1.52], [1.5, 1.5]),
        ("value: 95, abs_tol: 1", 96, 97),
        ("value: 0.5, abs_tol: 1e-3", 0.5009, 0.502),
        ("value: {0: 1.0, 1: 2.00}", {"0": 1.04, "1": 2}, {"0": 1, "1": 2.04}),
    ],
)
def test_the_default_tolerance_is_the_printed_precision(tmp_path, written, inside, outside):
    (tmp_path / "claims.yaml").write_text(f"claims:\n  x: {{{written}}}\n")
    for ours, status in [(inside, "reproduced"), (outside, "failed")]:
        [found] = check_claims(Published.of(tmp_path), {"x": {"computed": ours}}, {})
        assert found["status"] == status


@pytest.mark.parametrize(
    ("ours", "status", "reason"),
    [
        (95.51, "not reproduced", ""),
        (95.56, "failed", "our value is not 95.5"),
        (96.1, "failed", "it is reproduced"),
        (None, "failed", "did not compute it"),
    ],
)
def test_a_known_difference_is_held_to_our_own_value(tmp_path, ours, status, reason):
    (tmp_path / "claims.yaml").write_text("claims:\n  x: {value: 96.1, ours: 95.5}\n")
    [found] = check_claims(Published.of(tmp_path), {"x": {"computed": ours}}, {})
    assert found["status"] == status
    assert reason in found.get("reason", "")
    assert ("not reproduced" in summary([found])) == (status == "not reproduced")


@pytest.mark.parametrize(
    ("written", "ours", "reason"),
    [
        ("'0,96'", 0.96, "'0,96' is not a number"),
        ("[1, 2]", [1, 2, 3], "the length 2, and ours 3"),
        ("{a: 1}", {"b": 1}, "different keys"),
    ],
)
def test_a_value_of_another_form_says_so(tmp_path, written, ours, reason):
    (tmp_path / "claims.yaml").write_text(f"claims:\n  x: {{value: {written}}}\n")
    [found] = check_claims(Published.of(tmp_path), {"x": {"computed": ours}}, {})
    assert found["status"] == "failed"
    assert reason in found["reason"]


@pytest.mark.parametrize(
    ("written", "ours", "kept"),
    [
        ("value: -0.46068, abs_tol: 0.02, stable_decimals: 1", -0.4581, -0.46),
        ("value: -0.51, abs_tol: 0.02, stable_decimals: 1", -0.4981, -0.5),
        ("value: 0.5, abs_tol: 0.25", 0.75004, 0.75004),
        ("value: 1234567", 1234567.0, 1234567.0),
    ],
)
def test_a_reported_value_agrees_with_its_status(tmp_path, written, ours, kept):
    (tmp_path / "claims.yaml").write_text(f"claims:\n  x: {{{written}}}\n")
    published = Published.of(tmp_path)
    [found] = check_claims(published, {"x": {"computed": ours}}, {})
    assert rounded_verdict(found, published.claims["x"])["computed"] == kept
