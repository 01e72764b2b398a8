from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from chalklab.errors import ChalklabError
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
from chalklab.figures.scales import Scale
from chalklab.figures.theme import Theme
from chalklab.schemas import structured

LONG = "a label that goes on for a good deal longer than anyone would wish"
NAMES = [f"comp.sys.hardware.{n}" for n in range(14)]
SERIES = [Line([1, 2e5], [n, -3e4], f"{LONG[: 12 * n]} {n}", n) for n in range(5)]
FIGURES = {
    "lines": [Chart(Axis(LONG), Axis(LONG), SERIES, title=LONG)],
    "log": [Chart(Axis("x", log=True), Axis("y", log=True), [Line([1e-9, 1e9], [0.02, 3])])],
    "bars": [Chart(Axis("x"), Axis("y"), [Bars([LONG, "b"], [-1234, 99999], "", 0, ",.1f")])],
    "heat map": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(14), NAMES, NAMES, "rows")])],
    "numbered": [Chart(Axis("x"), Axis("y"), [Heatmap(np.eye(8) / 3, NAMES[:8], NAMES[:8])])],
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


@pytest.mark.parametrize("theme", [Theme(), Theme(size=20), Theme("DejaVu Serif", 32)])
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_leaves_the_picture_or_covers_other_text(name, theme, monkeypatch):
    figure = Figure(LONG, "", FIGURES[name], 3 if name == "pairs" else 1, "Stand-in data")
    lines = written(figure, theme, monkeypatch)
    assert len(lines) > 5
    assert [text for text, box in lines if np.abs(box.vertices - 0.5).max() > 0.5] == []
    assert [(a, b) for (a, one), (b, two) in combinations(lines, 2) if overlap(one, two)] == []


def test_a_pair_plot_is_no_wider_than_one_chart():
    assert b'width="460pt"' in draw(Figure("Pairs", "", FIGURES["pairs"], columns=3))


def test_the_theme_reaches_the_picture():
    theme = Theme("DejaVu Serif", 20, ["navy"])
    svg = draw(Figure("T", "", FIGURES["log"]), "svg", theme).decode()
    assert "font-size: 20px; font-family: 'DejaVu Serif'" in svg
    assert "stroke: #000080" in svg


@pytest.mark.parametrize(
    "wrong", [{"font": "No Such Font"}, {"size": 0}, {"colours": []}, {"colours": ["bleu"]}]
)
def test_a_wrong_theme_names_its_key(wrong):
    with pytest.raises(ChalklabError, match=f"^{next(iter(wrong))} must be"):
        structured(Theme, wrong)


def test_only_the_authors_part_of_a_label_is_maths():
    def picture(label):
        return draw(Figure("T", "", [Chart(Axis(label), Axis(), [])]))

    assert b"theta" not in picture(maths(r"$\theta$"))
    assert picture(maths(r"$\theta$")) != picture(maths(r"$\phi$"))
    assert picture(maths("$x$") + r"$\nonsense$") != picture(maths("$x$"))
    assert maths(r"\$5") == "$5"


@pytest.mark.parametrize("label", [r"$\nonsense$", "$x", "$x^$"])
def test_a_wrong_formula_is_refused_where_it_is_written(label):
    with pytest.raises(ChalklabError, match=r"formula|unpaired"):
        maths(label)


@pytest.mark.parametrize(
    ("axis", "values", "labels"),
    [
        (Axis(), [-0.2, 0.2], ["−0.2", "−0.1", "0.0", "0.1", "0.2"]),
        (Axis(percent=True), [0, 1], ["0%", "20%", "40%", "60%", "80%", "100%"]),
        (Axis(log=True), [0, 1e4, 1e7], ["10,000", "10⁵", "10⁶", "10⁷"]),
        (Axis(), [0, 4e9], ["0", "10⁹", "2×10⁹", "3×10⁹", "4×10⁹"]),
    ],
)
def test_ticks_are_round_and_stand_at_their_values(axis, values, labels):
    scale = Scale.around(axis, values)
    ticks = scale.ticks(300, lambda _: 50)
    assert [text for _, text in ticks] == labels
    assert ticks[-1][0] == pytest.approx(scale.share(values[-1]))


@pytest.mark.parametrize("kind", ["svg", "png"])
@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [5.0, 5.0], [np.inf, -1.0], [1e300, 0.0]])
def test_degenerate_values_still_give_a_picture(values, kind):
    names = [str(n) for n in range(len(values))]
    groups = [
        [Line(values, values), Band(values, values, values), Guide("x", 0)],
        [Bars(names, values, number_format=".3g"), Intervals(names, values, values, values)],
        [Histogram(range(len(values) + 1), values)],
        [Heatmap([values], ["row"], names)] if values else [],
    ]
    charts = [Chart(Axis(), Axis(), layers) for layers in groups]
    charts.append(Chart(Axis(log=True), Axis(log=True), groups[0]))
    assert len(draw(Figure("", "", charts, 2), kind)) > 1000
