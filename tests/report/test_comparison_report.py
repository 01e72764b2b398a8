"""What the page of a comparison shows."""

import html
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor

from chalklab import compare
from chalklab.evaluation import importance
from chalklab.evaluation.comparison.details import Effect, Terms
from chalklab.evaluation.metrics import confusion
from chalklab.figures.chart import Axis, Band, Heatmap, Line, Points
from chalklab.figures.standard import confusion_figure, residual_figure
from chalklab.report import comparison_tables as tables
from chalklab.report.comparison import comparison_figures
from chalklab.report.term_figures import term_figures

pytestmark = pytest.mark.slow

ODD_NAME, ODD_LABEL = "<b>$x_$</b>", "=<script>"


def run(table, *models, **settings):
    return compare(table, "y", models=list(models), **{"folds": 3} | settings)


def page_of(result):
    return html.unescape(result._repr_html_())


def figures_of(result):
    return {each.title: each for each in comparison_figures(result._found).values()}


def layers(figure, kind):
    return [each for each in figure.charts[0].layers if isinstance(each, kind)]


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    return random, pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")


def test_the_report_is_whole_and_users_text_stays_text(tmp_path):
    random, table = noise(90, 2)
    is_odd = table["x0"] + table["x1"] + random.normal(0, 0.5, 90) > 0.4
    notes = [" ".join(random.choice(["good", "bad", "the", "phone", "case"], 6)) for _ in is_odd]
    table = table.rename(columns={"x0": ODD_NAME})
    run(table.assign(note=notes, y=np.where(is_odd, ODD_LABEL, "NA")), "logistic").save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    figures = "scores roc precision_recall regions confusion calibration learning"
    assert re.findall(r'<figure id="(\w+)"', page) == figures.split()
    for part in ["worst held-out mistakes", "most telling words", "Permutation importance"]:
        assert part in page
    outside_pictures = re.sub(r"src='[^']*'", "", page)
    assert "=&lt;script&gt;" in outside_pictures
    assert ODD_LABEL not in page
    assert ODD_NAME not in page
    assert not re.search(r"(src|href)=.(?!data:|#)", outside_pictures)
    effects = pd.read_csv(tmp_path / "effects.csv")
    assert effects["term"].tolist() == [ODD_NAME, "x1"]
    assert set(effects["class"]) == {f"'{ODD_LABEL}"}


def test_noise_gets_no_green_row_and_no_explanation():
    result = run(noise(60, 3)[1].rename(columns={"x2": "y"}), "linear", "knn")
    page = page_of(result)
    assert not result.beats_baseline
    assert 'class="marked"' not in page
    assert "has learnt" not in page
    assert "may be only noise" in page


def test_a_link_that_cannot_move_accuracy_is_explained_by_log_loss():
    random, table = noise(1500, 2)
    table["y"] = random.random(1500) < np.where(table["x1"] > 0, 0.2, 0.03)
    [found] = run(table, "logistic", metric="accuracy")._found.details.importances.values()
    assert found.metric.name == "log_loss"
    assert list(found.rises.index[found.rises > found.margins]) == ["x1"]


def test_terms_are_drawn_in_the_columns_own_units():
    random, table = noise(500, 1)
    table = table.assign(
        age=random.uniform(20, 80, 500),
        member=random.random(500) < 0.5,
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(200, size=500), "D"),
    )
    age = table["age"] - 50
    y = age**2 / 10 + 40 * table["member"] + table["x0"] * age + table["day"].dt.day_of_year / 5
    figures = figures_of(run(table.assign(y=y - 100 + random.normal(size=500)), "additive"))
    [curve], [band] = layers(figures["age"], Line), layers(figures["age"], Band)
    assert np.ptp(curve.y) == pytest.approx(90, rel=0.15)
    assert curve.x[np.argmin(curve.y)] == pytest.approx(50, abs=4)
    assert np.all((band.low < curve.y) & (curve.y < band.high))
    bars = figures["member"].charts[0].layers[-1]
    assert bars.names == ["no", "yes"]
    assert np.diff(bars.values) == pytest.approx(40, rel=0.05)
    assert figures["member"].stamp == f"From no to yes: {np.diff(bars.values)[0]:.1f}."
    assert figures["day"].charts[0].x.dates
    assert np.datetime64(int(layers(figures["day"], Line)[0].x[0]), "D") == table["day"].min()
    [cells] = layers(figures["x0 × age"], Heatmap)
    assert cells.values[0, -1] > 0 > cells.values[0, 0]  # both rise towards the top right
    assert "95% band" in figures["x0 × age"].stamp


def test_a_thin_tail_does_not_squeeze_a_curve_into_a_corner():
    random, table = noise(500, 1)
    table.loc[:3, "x0"] = [9, 14, 22, 40]
    y = np.tanh(table["x0"]) + random.normal(0, 0.1, 500)
    figure = figures_of(run(table.assign(y=y), "additive"))["x0"]
    assert 1 < layers(figure, Line)[0].x.max() < 10
    assert figure.stamp.endswith("to 40.")


@pytest.mark.parametrize(("positive", "sign"), [("ill", 1), ("well", -1)])
def test_every_chart_speaks_of_the_positive_class(positive, sign):
    random, table = noise(400, 1)
    table["y"] = np.where(table["x0"] + random.normal(0, 0.4, 400) > 0.7, "ill", "well")
    result = run(table, "additive", positive=positive, cost="2:1")
    figures, answers = figures_of(result), result.predictions
    truth, chances = answers["actual"] == positive, answers[f"probability_{positive}"]
    assert np.sign(np.diff(layers(figures["x0"], Line)[0].y).sum()) == sign
    assert np.sign(result.effects["effect"].item()) == sign
    assert positive in figures["Calibration"].charts[0].x.label
    assert np.sign(0.5 - np.median(layers(figures["Calibration"], Line)[1].x)) == sign

    roc = layers(figures[f"ROC curve for {positive!r}"], Line)[1]
    area = metrics.roc_auc_score(truth, chances)
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(area, abs=0.003)
    [star] = layers(figures[f"Precision and recall for {positive!r}"], Points)
    called = answers["prediction"] == positive
    assert star.x + star.y == [truth[called].sum() / truth.sum(), truth[called].mean()]

    caught = f"caught {truth[called].sum()} of the {truth.sum()} positive held-out rows"
    assert f"{caught}, with {called[~truth].sum()} false alarms" in " ".join(repr(result).split())
    made = tables.thresholds(result._found.details.thresholds, (2, 1))
    rows = {name: cells[:4] for name, *cells in made.rows}
    in_use = f"{100 * result._found.threshold:.3g}% (in use)"
    for name, above in {"90%": chances > 0.9, in_use: called}.items():
        (_, alarms), (misses, hits) = metrics.confusion_matrix(truth, above)
        assert rows[name][1:] == [hits, misses, alarms]
        assert float(rows[name][0]) == pytest.approx((2 * misses + alarms) / 400, rel=1e-3)


def test_long_names_stay_apart_and_the_worst_mix_ups_are_shown():
    names = np.array([f"Department of surgery, ward {n:02} of the old campus" for n in range(40)])
    truth = np.r_[np.arange(38).repeat(10), [38] * 5, [39] * 5]
    counts = confusion(names, truth, truth.clip(max=38))
    [cells] = layers(confusion_figure("", counts), Heatmap)
    assert cells.rows[-2:] == cells.columns[-2:] == list(names[-2:])
    assert cells.limits == (0, 10)
    assert tables.confusions(counts).rows == [[names[39], names[38], 5, "100.0%"]]


def test_one_extreme_row_does_not_set_a_maps_colours():
    values = np.r_[np.linspace(-1, 1, 19), 80]
    scales = [
        SimpleNamespace(name=n, values=values.tolist(), discrete=False, unit="") for n in "ab"
    ]
    effect = np.outer(values, values)
    term = Effect("a × b", ("a", "b"), "map", tuple(scales), effect, effect, effect, 1.0)
    [cells] = layers(term_figures(Terms([[term]], "target"), Axis())["term_1"], Heatmap)
    assert 1 <= cells.limits[1] < 2


def test_thinned_residuals_keep_the_largest_error_and_say_so():
    errors = np.random.default_rng(0).normal(size=10_000)
    errors[4321] = 50
    figure = residual_figure("", errors, np.zeros(10_000), "y")
    assert max(each.y.max() for each in layers(figure, Points)) == 50
    assert "of 10,000 rows" in figure.stamp


@pytest.mark.parametrize(("level", "spread"), [(1013, 0.05), (5e6, 1e5)])
def test_worst_mistakes_show_the_difference(level, spread):
    random, table = noise(60, 1)
    y = level + spread * (3 * table["x0"] + random.normal(size=60))
    found = run(table.assign(x0=table["x0"] * 1e5 + 2e6, y=y), "linear")._found
    for row, *cells in tables.mistakes(found.details.mistakes, found.roles).rows:
        actual, predicted, error, _ = (float(c.replace(",", "").replace("−", "-")) for c in cells)
        assert actual == pytest.approx(y[int(row)], abs=spread / 100)
        assert actual - predicted == pytest.approx(error, rel=0.02)
        assert (cells[0].count(","), cells[3].count(",")) == (1 + (level > 1e6), 2)


def test_importance_finds_the_columns_of_a_wide_table_in_few_shuffles(monkeypatch):
    random, table = noise(400, 250)
    table["y"] = 3 * table["x17"] + 2 * table["x203"] + random.normal(size=400)
    found, shuffles = run(table, "sklearn.linear_model.Lasso")._found, []
    shuffled = importance._Refit.shuffled
    monkeypatch.setattr(
        importance._Refit, "shuffled", lambda self, b: shuffles.extend(b) or shuffled(self, b)
    )
    [(rises, margins, *_)] = found.details.importances.values()
    assert list(rises.index[rises > margins]) == ["x17", "x203"]
    assert len(shuffles) < 200


def test_the_report_refits_little_and_survives_a_model_that_then_fails(monkeypatch, tmp_path):
    random, table = noise(3000, 2)
    table["y"] = table["x0"] + random.normal(0, 0.1, 3000)
    first, second = (run(table, "sklearn.tree.DecisionTreeRegressor") for _ in range(2))
    fit, sizes = DecisionTreeRegressor.fit, []
    monkeypatch.setattr(
        DecisionTreeRegressor, "fit", lambda self, X, y: sizes.append(len(y)) or fit(self, X, y)
    )
    assert "Permutation importance" in page_of(first)
    assert 0 < sum(sizes) < 1.5 * len(table)

    monkeypatch.setattr(DecisionTreeRegressor, "fit", lambda *_: 1 / 0)
    second.save(tmp_path)
    assert (tmp_path / "models/best.chalk").exists()
    assert "lacks the importance of columns, because of an error" in page_of(second)
