"""What git tracks does not show a processor's rounding."""

import numpy as np
import pytest

from chalklab.pipeline.rounding import rounded_claim, rounded_scores


@pytest.mark.parametrize("value", [0.0, 1 / 3, 0.1015625, 0.0001234565, 181.25, 1.0])
def test_noise_does_not_show_even_at_a_tie_or_at_zero(value):
    noise = 4 * np.spacing(value or 1.0).item()
    low, high = (rounded_scores({"score": [value + each]}) for each in (-noise, noise))
    assert repr(low) == repr(high)
    assert low["score"] == [pytest.approx(value, rel=5e-6)]


def test_an_error_in_tiny_units_is_no_noise():
    assert rounded_scores({"rmse": 2.5e-14, "rows": 1234567}, scale=1e-13) == {
        "rmse": 2.5e-14,
        "rows": 1234567,
    }


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"abs_tol": 1e-8}, 0.003333333),
        ({"rel_tol": 1e-2}, 0.003333),
        ({"abs_tol": 0.02, "stable_decimals": 1}, 0.0),
        ({}, 0.00333333),
    ],
)
def test_a_claim_keeps_the_digits_that_are_checked(claim, expected):
    assert rounded_claim([1 / 300], claim) == [expected]
