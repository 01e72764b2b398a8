"""The test for chance, on simulated runs. `benchmarks/notebooks.py` measures its rates."""

import numpy as np
import pytest

from chalklab.notebooks.chance import LOOKS


def runs_of(draw, count):
    rng = np.random.default_rng(1)
    return [[{"outputs": draw(rng), "draws": each}] for each in range(count)]


def test_a_number_far_from_its_replications_has_changed(judged):
    runs = runs_of(lambda rng: f"{rng.normal():.3f} {rng.normal():.3f}", 40)
    assert judged([("f()", "0.5 -1.9")], *runs)[1].status == "consistent"
    finding = judged([("f()", "0.5 25.1")], *runs)[1]
    assert (finding.status, [each.stored for each in finding.differences]) == ("changed", ["25.1"])


def test_too_few_replications_give_no_verdict(judged):
    runs = runs_of(lambda rng: f"{rng.normal():.3f}", 10)
    assert judged([("f()", "25.1")], *runs)[1].status == "not checked"


def test_few_replications_cannot_rule_out_a_rare_event_in_an_output_that_varies(judged):
    runs = runs_of(lambda rng: f"{rng.normal():.3f} 0", 7)
    assert judged([("f()", "0.5 1")], *runs)[1].status == "not checked"
    assert judged([("f()", "1")], *runs_of(lambda rng: "0", 7))[1].status == "changed"


def test_a_seeded_number_is_not_excused_by_its_random_neighbours(judged):
    runs = runs_of(lambda rng: f"{rng.normal():.3f} 0.4967 {rng.random() < 0.03:d}", 40)
    [difference] = judged([("f()", "0.5 0.4968 0")], *runs)[1].differences
    assert (difference.stored, difference.note) == ("0.4968", "the same in all 40 runs")


def test_heavy_tails_in_one_cell_hide_no_change_in_another(judged):
    rng = np.random.default_rng(0)
    runs = [[str(rng.standard_cauchy(50)), str(rng.normal())] for _ in range(40)]
    found = judged([("f()", str(rng.standard_cauchy(50))), ("g()", "40.2")], *runs)
    assert (found[1].status, found[2].status) == ("consistent", "changed")


@pytest.mark.parametrize(
    ("stored", "expected"),
    [("tails of 3", "consistent"), ("edge of 3", "not checked"), ("tails of 4", "changed")],
)
def test_words_that_vary(judged, stored, expected):
    runs = runs_of(lambda rng: f"{rng.choice(['heads', 'tails'])} of 3", 40)
    runs[0][0]["outputs"] = "heads of 3"
    assert judged([("f()", stored)], *runs)[1].status == expected


def test_an_output_of_varying_length_is_judged_at_its_ends(judged):
    runs = runs_of(lambda rng: f"n 100 kept {'x ' * rng.integers(2, 9)}", 40)
    assert judged([("f()", "n 100 kept x")], *runs)[1].status == "not checked"
    assert judged([("f()", "n 120 kept x")], *runs)[1].status == "changed"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(size=30),
        lambda rng: rng.standard_cauchy(10),
        lambda rng: rng.poisson(0.02, 30),
    ],
    ids=["normal", "Cauchy", "rare"],
)
def test_chance_alone_is_seldom_called_a_change(judged, draw):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(10):
        stored, *runs = (" ".join(map(str, draw(rng))) for _ in range(1 + LOOKS[-3]))
        alarms += judged([("f()", stored)], *([each] for each in runs))[1].status == "changed"
    assert alarms <= 1
