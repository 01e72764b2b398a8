import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from chalklab.errors import ChalklabError
from chalklab.figures.axes import set_up
from chalklab.figures.chart import (
    Axis,
    Band,
    Bars,
    Chart,
    Figure,
    Guide,
    Heatmap,
    Histogram,
    Intervals,
    Line,
    Points,
    maths,
)
from chalklab.figures.drawing import draw
from chalklab.figures.frame import frame_of
from chalklab.figures.theme import Theme
from chalklab.report.pages import is_wide
from chalklab.schemas import structured

LONG = "a label that goes on for a good deal longer than anyone would wish"
NAMES = [f"comp.sys.hardware.{n}" for n in range(14)]
CLASSES = [f"Department of surgery, ward {n} of the old campus" for n in range(30)]
SERIES = [Line([1, 2e5], [n, -3e4], f"{LONG[: 12 * n]} {n}", n) for n in range(5)]
FIGURES = {
    "lines": [Chart(Axis(LONG), Axis(LONG), SERIES, title=LONG)],
    "log": [Chart(Axis("x", log=True), Axis("y", log=True), [Line([1e-9, 1e9], [0.02, 3])])],
    "bars": [Chart(Axis("x"), Axis("y"), [Bars([LONG, "b"], [-1234, 99999], "", 0, ",.1f")])],
    "heat map": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(14), NAMES, NAMES, "rows")])],
    "numbered": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(8) / 3, NAMES[:8], NAMES[:8])])],
    "30 classes": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(30), CLASSES, CLASSES, "rows")])],
    "keyed": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(2), ["a", "b"], [LONG, LONG + "!"])])],
    "nine digits": [Chart(Axis("x"), Axis("y"), [Points([-4e8, 9e8], [2.01e9, 2.02e9])])],
    "ten digits": [Chart(Axis("x"), Axis("y"), [Line([1e9 + 0.1, 1e9 + 0.9], [0.31, 0.34])])],
    "dates": [Chart(Axis("day", dates=True), Axis("y"), [Line([19_000, 19_059], [0, 1])])],
    "pairs": [Chart(Axis("sepal length (cm)"), Axis("width (cm)"), [Points([1, 8], [0, 2])])] * 6,
    "square": [Chart(Axis("x", (0, 50)), Axis("y", (0, 1)), [], square=True)],
}


def written(figure, theme, monkeypatch):
    """Return each line of text with the corners of its ink, as shares of the picture."""
    lines = []

    def record(renderer, _, x, y, text, font, angle, **__):
        ink = TextPath((0, 0), text, prop=font).vertices
        box = Path.unit_rectangle().transformed(
            Affine2D().scale(*np.ptp(ink, axis=0)).translate(*ink.min(axis=0))
        )
        place = Affine2D().rotate_deg(angle).translate(x, renderer.height - y)
        lines.append((text, box.transformed(place.scale(1 / renderer.width, 1 / renderer.height))))

    monkeypatch.setattr(RendererSVG, "draw_text", record)
    draw(figure, "svg", theme)
    return lines


def overlap(one, two):
    # By itself, intersects_path also counts edges that lie on one line.
    return one.get_extents().overlaps(two.get_extents()) and one.intersects_path(two)


@pytest.mark.parametrize("theme", [Theme(), Theme("STIXGeneral", 24)])
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_leaves_the_picture_or_covers_other_text(name, theme, monkeypatch):
    figure = Figure(LONG, "", FIGURES[name], 3 if name == "pairs" else 1, "Stand-in data")
    lines = written(figure, theme, monkeypatch)
    assert len(lines) > 5
    assert [text for text, box in lines if np.abs(box.vertices - 0.5).max() > 0.5] == []
    assert [(a, b) for (a, one), (b, two) in combinations(lines, 2) if overlap(one, two)] == []


def test_a_pair_plot_is_no_wider_than_one_chart():
    assert not is_wide(draw(Figure("Pairs", "", FIGURES["pairs"], columns=3)))


def test_the_theme_reaches_the_picture():
    svg = draw(Figure("T", "", FIGURES["log"]), "svg", Theme(size=20, colours=["navy"])).decode()
    assert "font-size: 20px" in svg
    assert "stroke: #000080" in svg


def test_a_font_that_a_viewer_may_lack_is_drawn_as_outlines():
    svg = draw(Figure("T", "", FIGURES["log"]), "svg", Theme("STIXGeneral")).decode()
    assert "STIXGeneral" in svg
    assert "<text" not in svg


@pytest.mark.parametrize("name", ["log", "pairs", "30 classes"])
def test_larger_type_is_no_smaller_once_the_picture_is_scaled_to_a_slide(name):
    def on_a_slide(size):
        svg = draw(Figure("T", "", FIGURES[name], 3), "svg", Theme(size=size)).decode()
        width, height = map(float, re.search(r'viewBox="0 0 (\S+) (\S+)"', svg).groups())
        return size * min(1200 / width, 600 / height)

    assert on_a_slide(20) >= 0.97 * on_a_slide(14)


@pytest.mark.parametrize("name", ["30 classes", "keyed"])
def test_long_names_are_whole_and_do_not_widen_a_heat_map(name, monkeypatch):
    figure = Figure("", "", FIGURES[name])
    assert b'width="460pt"' in draw(figure)
    words = " ".join(text for text, _ in written(figure, Theme(), monkeypatch))
    columns = figure.charts[0].layers[0].columns
    assert all(f"{at}. {each}" in words for at, each in enumerate(columns, 1))


def test_a_title_does_not_break_inside_a_number(monkeypatch):
    lines = written(Figure("k=3: 83.7% " * 20, ""), Theme(), monkeypatch)
    assert len(lines) > 3
    assert {word for text, _ in lines for word in text.split()} == {"k=3:", "83.7%"}


@pytest.mark.parametrize(
    "wrong", [{"font": "No Such Font"}, {"size": 0}, {"colours": []}, {"colours": ["bleu"]}]
)
def test_a_wrong_theme_names_its_key(wrong):
    with pytest.raises(ChalklabError, match=f"^{next(iter(wrong))} must be"):
        structured(Theme, wrong)


def test_only_the_authors_part_of_a_label_is_maths():
    def picture(label):
        return draw(Figure("T", "", [Chart(Axis(label), Axis(), [])]))

    assert b"<text" not in picture(maths(r"$\theta$"))
    assert picture(maths(r"$\theta$")) != picture(maths(r"$\phi$"))
    assert picture(maths("$x$") + r"$\nonsense$") != picture(maths("$x$"))
    assert maths(r"\$5") == "$5"


@pytest.mark.parametrize("label", [r"$\nonsense$", "$x", "$x^$"])
def test_a_wrong_formula_is_refused_where_it_is_written(label):
    with pytest.raises(ChalklabError, match=r"formula|unpaired"):
        maths(label)


def x_ticks(axis, *layers):
    """Return the value at which each label stands."""
    ax = MatplotlibFigure().add_subplot()
    set_up(ax, frame_of(Chart(axis, Axis(), layers)), Theme(), 460)
    low, high = ax.get_xlim()
    ticks = zip(ax.get_xticklabels(), ax.get_xticks(), strict=True)
    return {label.get_text(): at for label, at in ticks if low <= at <= high}


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [-0.2, 0.2], ["−0.2", "−0.1", "0.0", "0.1", "0.2"]),
        (Axis(percent=True), [0, 1], ["0%", "20%", "40%", "60%", "80%", "100%"]),
        (Axis(log=True), [0, 1e4, 1e7], ["10⁴", "10⁵", "10⁶", "10⁷"]),
        (Axis(log=True), [100, 1e5], ["100", "1,000", "10,000", "100,000"]),
        (Axis(), [0, 4e8], ["0", "200,000,000", "400,000,000"]),
        (Axis(), [1, 2, 4], ["1", "2", "3", "4"]),
    ],
)
def test_ticks_are_round_and_of_one_form(axis, values, labels):
    assert list(x_ticks(axis, Points(values, values))) == labels


def test_a_few_days_name_their_month():
    assert "09 Jan" in x_ticks(Axis(dates=True), Line([19_000, 19_003], [0, 1]))


def test_a_month_stands_at_its_first_day():
    days = np.array(["2023-08-20", "2023-11-01", "2024-01-10"], "datetime64[D]").astype(float)
    assert x_ticks(Axis(dates=True), Line(days, days))["Nov"] == days[1]


@pytest.mark.parametrize("chosen", [17, 18])
def test_thinned_ticks_keep_the_one_under_a_guide(chosen):
    ticks = x_ticks(Axis(ticks=range(60)), Guide("x", chosen))
    assert len(ticks) < 20
    assert ticks[str(chosen)] == chosen


@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [5.0, 5.0], [np.inf, -1.0], [1e300, 0.0]])
def test_degenerate_values_still_give_a_picture(values):
    names = [str(n) for n in range(len(values))]
    groups = [
        [Line(values, values), Band(values, values, values), Guide("x", 0)],
        [Bars(names, values, number_format=".3g"), Intervals(names, values, values, values)],
        [Histogram(range(len(values) + 1), values)],
        [Heatmap([values], ["row"], names)] if values else [],
    ]
    charts = [Chart(Axis(), Axis(), layers) for layers in groups]
    charts.append(Chart(Axis(log=True), Axis(log=True), groups[0]))
    assert len(draw(Figure("", "", charts, 2), "png")) > 1000
