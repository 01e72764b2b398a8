import numpy as np
import pytest
from scipy.spatial import Voronoi
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

from chalklab.errors import ChalklabError
from chalklab.models.voronoi import voronoi_edges

pytestmark = pytest.mark.filterwarnings("error")

BOX = np.array([[-1.03, 8.01], [-2.02, 7.04]])
STEPS = np.arange(7)[:, None]
LAYOUTS = {
    "scattered": lambda rng: rng.uniform(0, 6, (30, 2)),
    "partly outside": lambda rng: rng.uniform(-9, 15, (30, 2)),
    "iris": lambda rng: load_iris().data[:, 2:],
    "grid": lambda rng: rng.integers(6, size=(40, 2)) * 0.7,
    "circle": lambda rng: 3 + 2 * np.cos(STEPS * 0.8 + [0, np.pi / 2]),
    "two": lambda rng: rng.uniform(0, 6, (2, 2)),
    "collinear": lambda rng: STEPS * rng.uniform(0, 1, 2),
    "upright": lambda rng: STEPS * [0, 0.9],
    "nearly collinear": lambda rng: (
        STEPS * rng.uniform(0, 1, 2) + rng.normal(size=(7, 2)) * 10 ** rng.uniform(-15, -5)
    ),
    "line and one more": lambda rng: np.vstack([STEPS * [0.7, 0.3], rng.uniform(0, 6, 2)]),
    "tiny cluster": lambda rng: 3 + rng.normal(size=(9, 2)) * 1e-3,
}


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def crossings(paths, edges):
    """Count the edges that each path crosses."""
    start, step = paths[:, None, 0], (paths[:, 1] - paths[:, 0])[:, None]
    first, span = edges[:, 0], edges[:, 1] - edges[:, 0]
    splits_edge = cross(step, first - start) * cross(step, first + span - start) < 0
    splits_path = cross(span, start - first) * cross(span, start + step - first) < 0
    return (splits_edge & splits_path).sum(axis=1)


def check_diagram(points, edges, rng, tolerance=1e-9):
    points = np.unique(points, axis=0)
    # Sound: everywhere on an edge, the two nearest points are equally near.
    for share in (0, 0.4, 1):
        nearest = np.sort(cdist(edges[:, 0] * share + edges[:, 1] * (1 - share), points), axis=1)
        np.testing.assert_allclose(nearest[:, 0], nearest[:, 1], atol=tolerance)
    # Complete: a path crosses an edge just when its ends lie in different regions.
    starts = rng.uniform(*BOX.T, (400, 1, 2))
    paths = np.clip(starts + rng.normal(size=(400, 2, 2)) / 3, BOX[:, 0] + 0.01, BOX[:, 1] - 0.01)
    regions = cdist(paths.reshape(-1, 2), points).argmin(axis=1).reshape(-1, 2)
    np.testing.assert_array_equal(crossings(paths, edges) > 0, regions[:, 0] != regions[:, 1])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 1.7e9), (1e-150, 0), (1e150, 0)])
def test_edges_are_exactly_the_borders_of_the_nearest_point_regions(layout, unit, offset):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        points = LAYOUTS[layout](rng) * unit + offset
        edges = voronoi_edges(points, BOX * unit + offset)
        tolerance = 1e-9 + 8 * np.spacing(offset)  # the ends are rounded at the offset
        check_diagram((points - offset) / unit, (edges - offset) / unit, rng, tolerance)


def test_collinear_points_make_three_strips():
    points, bounds = [[0, 0], [1, 1], [2, 2]], ((0, 2), (0, 2))
    expected = [[[1, 0], [0, 1]], [[2, 1], [1, 2]]]  # x + y = 1 and x + y = 3
    np.testing.assert_allclose(voronoi_edges(points, bounds), expected, atol=1e-15)
    assert len(voronoi_edges(points, bounds, unbounded=False)) == 0


@pytest.mark.parametrize("points", [np.empty((0, 2)), [[1, 1]], [[1, 1]] * 3, [[50, 0], [60, 0]]])
def test_one_region_has_no_edges(points):
    assert voronoi_edges(points, BOX).shape == (0, 2, 2)


@pytest.mark.parametrize("layout", ["scattered", "iris", "grid"])
def test_bounded_edges_are_those_of_scipy(layout):
    points = LAYOUTS[layout](np.random.default_rng(0))
    peer = Voronoi(np.unique(points, axis=0))
    expected = peer.vertices[[ridge for ridge in peer.ridge_vertices if -1 not in ridge]]
    edges = voronoi_edges(points, ((-1e4, 1e4), (-1e4, 1e4)), unbounded=False)
    ours, theirs = (np.linalg.norm(e[:, 0] - e[:, 1], axis=1) for e in (edges, expected))
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs[theirs > 1e-9]), atol=1e-8)


def test_row_order_changes_nothing():
    points = LAYOUTS["iris"](None)
    np.testing.assert_array_equal(voronoi_edges(points, BOX), voronoi_edges(points[::-1], BOX))


def test_points_equal_but_for_rounding_share_a_region():
    for extra in ([], [[0.3, 4]]):
        edges = voronoi_edges([[0.3, 0], [0.1 + 0.2, 0], [2, 0], *extra], BOX)
        np.testing.assert_allclose(edges, voronoi_edges([[0.3, 0], [2, 0], *extra], BOX))


@pytest.mark.parametrize(
    ("points", "bounds"),
    [([[0, np.nan]], BOX), ([[1, 2, 3]], BOX), ([[0, 0]], ((1, 0), (0, 1))), ([[0, 0]], (0, 1))],
)
def test_bad_input_is_refused(points, bounds):
    with pytest.raises(ChalklabError):
        voronoi_edges(points, bounds)
