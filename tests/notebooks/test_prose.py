"""Numbers in the Markdown, against the outputs that they quote."""

import pytest

STORED, TODAY = (
    "0.14516 20.0428 62 -12.8276 12345.6 3.2 2019",
    "0.1410 19.9988 64 -13.1 12399.1 3.4 2021",
)


def prose(judged, text, stored=STORED, today=TODAY):
    return judged([("f()", stored), text], [today]).get(2)


@pytest.mark.parametrize(
    "text",
    [
        "The test MSE is 20.04.",
        "The MSE is\n20.04. That is low.",
        "The MSE (**20.04**) is low, or (20.04).",
        r"So $\text{MSE} \approx 20.04$.",
        "It is `20.043`.",
        "Błąd wynosi 20,04.",
        "For example 14.5% buy.",
        r"So $14.5\%$ buy.",
        "So 15 percent buy.",
        "Among 62 customers",
        "It falls by 12.82, which is cut.",
        "It is −12.83.",
        "It costs $12,346, or $3 each.",
        r"It is $1.235 \times 10^{4}$.",
        "| MSE | 20.04 |",
        "It weighs 20.04kg.",
        "A 12.8-point fall, or 12.8x.",
        "It is __20.04__.",
        "Kupuje 14,5\u00a0%.",
        "So 14.5&nbsp;% buy.",
        "To 12 345,6 zł.",
        "Das sind 12.345,6 Euro.",
        "On the line 12345.6",
        r"So $\text{MSE} = \mathbf{20.04}$.",
        r"So \(\text{MSE} = 20.04\).",
    ],
)
def test_a_quoted_number_is_stale_only_when_its_output_changes(judged, text):
    assert prose(judged, text).status == "stale"
    assert prose(judged, text, today=STORED).status == "reproduced"


@pytest.mark.parametrize(
    "text",
    [
        "In 2019 it began.",
        "## 3.2 Trees",
        "See Section 3.2 and Figures 4.15 and 4.16, or equation (5.17).",
        "As in (5.17).",
        "**3.2 Trees**",
        "- [3.2 Trees](#trees)",
        "See Ch. 62, and Definitions 3.1 to 3.2.",
        r"The line \(y = 3.2 x\).",
        "62. An item",
        r"The model is $y = 20.04 x + \frac{62}{2}$, and $g = 9.81$.",
        "```\nx = 20.04\n```",
        '<img src="a.png" width="62"> [a](b/20.04.html) `f(62)`',
        "With Python 3.2 and pandas 1.5.3.",
        "About 95% of 40 students",
        "A 62-fold search in 62D, for 7.25ms",
    ],
)
def test_what_is_no_result(judged, text):
    assert prose(judged, text) is None


def test_a_number_that_still_rounds_the_same_is_not_stale(judged):
    assert prose(judged, "About 20.0", today=STORED.replace("0428", "0111")).status == "reproduced"


@pytest.mark.parametrize("text", ["So p < 0.05.", "At the 0.05 level", "A 95% confidence interval"])
def test_a_conventional_level_quotes_no_output(judged, text):
    assert prose(judged, text, "0.0461 0.9512", "0.0312 0.9321") is None


def test_a_precise_number_in_no_output_is_listed_and_does_not_fail(judged):
    finding = prose(judged, "They are 0.85 and\n0.0074. So", "0.731 0.0061", "0.731 0.0061")
    assert finding.status == "not checked"
    assert [each.stored for each in finding.differences] == ["0.85", "0.0074"]


def test_a_text_that_agrees_only_with_today_is_pointed_out(judged):
    finding = prose(judged, "Among 64 customers")
    assert finding.status == "not checked"
    assert "agrees with today's run" in finding.reason


def test_a_conclusion_is_compared_with_a_distant_cell(judged):
    cells = [("f()", "0.9731"), *[("g()", "1 2")] * 8, "We reached 97.3%."]
    assert judged(cells, ["0.9512", *["1 2"] * 8])[10].status == "stale"


def test_a_setting_in_the_code_is_no_result(judged):
    assert 2 not in judged([("f(alpha=0.25)", "0.25"), "We take 0.25."], ["0.31"])


def test_a_number_that_varies_by_chance_is_not_stale(judged):
    runs = [[f"0.{each}"] for each in (181, 321, 250, 204, 277)]
    assert judged([("f()", "0.232"), "It is 0.232."], *runs)[2].status == "consistent"
