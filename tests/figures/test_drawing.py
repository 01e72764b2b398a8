import json
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.path import Path

from chalklab.figures import drawing
from chalklab.figures.chart import (
    Axis,
    Band,
    Bars,
    Chart,
    Figure,
    Guide,
    Heatmap,
    Line,
    Paths,
    Points,
    maths,
)
from chalklab.figures.drawing import draw
from chalklab.figures.plane import Plane
from chalklab.figures.theme import Theme, marker
from chalklab.report.pages import number, svg_address

AWKWARD = ["$5 to $10", "_hidden", "<b>&amp;'\"", "a\\frac{b}", "żółć 日本"]


def figure_of(*layers):
    return Figure("Title", "Alt", [Chart(Axis("x"), Axis("y"), layers)])


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    "layers",
    [
        [Points([1], [2], label=name, style=n) for n, name in enumerate(AWKWARD)],
        [Bars(AWKWARD, range(5))],
        [Heatmap(np.eye(5), AWKWARD, AWKWARD)],
    ],
)
def test_users_labels_stay_text(layers):
    assert set(AWKWARD) <= set(texts(draw(figure_of(*layers))))


def test_a_control_character_does_not_break_the_file():
    assert "a b" in texts(draw(figure_of(Points([1], [2], label="a\x01b"))))


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_bytes_depend_on_the_description_alone(kind):
    figure = figure_of(Line(np.arange(3), np.array([0.1, np.nan, 2]), label="line"))
    stored = json.dumps(figure.to_plain(), default=lambda array: array.tolist())
    with mpl.rc_context({"font.size": 30, "axes.grid": True, "savefig.facecolor": "red"}):
        drawing._sheet.cache_clear()
        again = draw(Figure.from_plain(json.loads(stored)), kind)
    drawing._sheet.cache_clear()
    assert again == draw(figure, kind)


@pytest.mark.parametrize("kind", ["svg", "png"])
@pytest.mark.parametrize(
    "layers",
    [
        [Line([0, 2], [0, 2], "line"), Guide("x", 1), Band([0, 2], 0, 1, "band")],
        [Bars(["a", "b"], [1, 2], "bars", number_format=".1f")],
        [Heatmap(np.eye(2), "ab", "cd"), Paths([[(0, 0), (1, 1)]], "path")],
    ],
)
def test_reused_axes_keep_nothing_of_the_picture_before(layers, kind):
    figure = figure_of(*layers)
    drawing._sheet.cache_clear()
    fresh = draw(figure, kind)
    other = replace(figure_of(*layers[::-1]), title=maths("$x$ ") * 40, stamp="Stamp")
    draw(other, "png" if kind == "svg" else "svg")
    assert draw(figure, kind) == fresh
    assert drawing._sheet.cache_info().misses == 1


def test_classes_differ_in_more_than_colour():
    assert len({marker(style) for style in range(8)}) == 8
    assert len({Theme().colour(style) for style in range(30)}) == 30


def test_a_region_covers_the_points_of_its_class():
    plane = Plane.around([[-1, -1], [1, 1]], ["x", "y"])
    inside, _ = plane.regions(np.hypot(*plane.grid.T) < 0.5, [True, False])
    [ring] = inside.rings
    assert Path(ring).contains_points([[0, 0.47], [0.53, 0]]).tolist() == [True, False]


def test_a_straight_edge_keeps_only_its_ends():
    plane = Plane.around([[0, 1.7e9], [1e-6, 1.7e9 + 100]], ["x", "y"])
    [ring] = plane.regions(plane.grid[:, 0] > -1, [True])[0].rings
    (left, right), (bottom, top) = plane.bounds
    assert set(map(tuple, ring)) >= {(x, y) for x in (left, right) for y in (bottom, top)}
    assert len(ring) <= 6


def test_refining_a_coarse_grid_finds_the_regions_of_a_fine_one():
    random = np.random.default_rng(0)
    points = np.vstack([random.normal(size=(60, 2)), [[0.7, 0.7]]])
    plane, asked = Plane.around(points, ["x", "y"]), []

    def predict(rows):
        asked.append(len(rows))
        island = np.hypot(*(rows - points[-1]).T) < 0.025
        return np.where(island, "island", np.where(rows[:, 0] > np.sin(rows[:, 1]), "a", "b"))

    found = plane.classify(predict, points)
    assert sum(asked) < len(plane.grid) / 4
    assert "island" in found
    assert np.mean(found != predict(plane.grid)) < 1e-3


def test_an_embedded_picture_cannot_leave_its_attribute():
    address = svg_address(draw(figure_of(Points([1], [2], label="' onload='x' & #"))))
    assert not set("'&#") & set(address)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.5, "0.500"), (-12345.6, "−12,346"), (999.7, "1,000"), (1.6e-23, "1.60e−23"), (None, "–")],
)
def test_numbers_in_prose(value, text):
    assert number(value) == text
