"""`chalklab run`, as a user types it."""

import re
import textwrap
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from omegaconf import OmegaConf
from PIL import Image

from chalklab.figures.chart import Band, Heatmap, Intervals, Line, Paths, Points
from chalklab.pipeline.sweeps.picture import sweep_figure
from chalklab.pipeline.sweeps.ranking import Choice, Ranking

pytestmark = pytest.mark.slow

RUN = ["chalklab", "run", "-m"]
KNN = "experiment=classification_knn"

OWN_MODEL = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Threshold(ClassifierMixin, BaseEstimator):
    def __init__(self, at=0.0):
        self.at = at

    def fit(self, X, y):
        if self.at == 13:
            raise FileNotFoundError("unlucky")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(X[:, 0] > self.at).astype(int)]
"""


def ranking(project, said):
    folder = re.search(r"picture are in (.+)/\.", said)[1]
    assert Image.open(project.root / folder / "sweep.png").width > 600
    return pd.read_csv(project.root / folder / "ranking.csv")


def result_of(project, row):
    return project.json(f"{row['folder']}/result.json")


def follow_advice(project, said):
    """Do what a sweep says to keep its winner, and return the files that this changed."""
    steps = re.findall(r"^(Save this as|Set these keys in) (.+):\n((?:    .*\n)+)", said, re.M)
    for verb, file, block in steps:
        if verb == "Save this as":
            project.write(file, textwrap.dedent(block))
        else:
            path = project.root / file
            merged = OmegaConf.merge(OmegaConf.load(path), yaml.safe_load(block))
            project.write(
                file, "# @package _global_\n" * ("experiment/" in file) + OmegaConf.to_yaml(merged)
            )
    return [file for _, file, _ in steps]


def assert_pipeline_has(project, name, row):
    ours = project.json("build/results/mine/runs.json")[name]
    swept = result_of(project, row)
    del swept["parts"]["validation"]
    for key in ("parts", "cost", "data_digest"):
        assert ours[key] == swept[key]
    [model] = project.root.glob(f"build/models/mine/*/{name}.chalk")
    assert model.read_bytes() == (project.root / row["folder"] / "model.chalk").read_bytes()


def own_table(project, held_out_label=None):
    """Forty rows in which x > 0 decides the label. The last ten are held out."""
    x = np.random.default_rng(0).uniform(-1, 1, 40).round(3)
    table = pd.DataFrame({"x": x, "z": x[::-1], "label": np.where(x > 0, "yes", "no")})
    if held_out_label:
        table.loc[30:, ["x", "label"]] = [0.9, held_out_label]
    table.to_csv(project.root / "data/raw/own.csv", index=False)
    project.write(
        "conf/data/own.yaml",
        "source: {path: own.csv}\nkind: numbers\ntarget: label\nholdout: 10\nshuffle: false\n",
    )


@pytest.mark.parametrize(
    ("name", "shorter", "axes", "points"),
    [
        ("k_by_distance", ["model.k=1,3"], ["model.k", "model.p"], 8),
        ("step_by_batch", ["model.max_updates=20"], ["model.step", "model.batch_size"], 12),
        ("degree_by_penalty", ["model.degree=1,2"], ["model.degree", "model.l2"], 10),
        ("smoothing", [], ["model.alpha"], 7),
        ("bandwidth", [], ["model.bandwidth"], 7),
    ],
)
def test_ready_sweeps(knn_project, name, shorter, axes, points):
    said = knn_project.run(*RUN, f"sweep={name}", *shorter)
    table = ranking(knn_project, said)
    assert f"added {points + 1} runs" in said
    assert list(table.columns[1 : 1 + len(axes)]) == axes
    badness = table["rmse"] if "rmse" in table else -table["balanced_accuracy"]
    assert len(table) == points
    assert badness[1:].round(12).is_monotonic_increasing
    assert table["tied_with_best"][badness.idxmin()]


def test_a_sweep_leaves_the_pipeline_alone_and_its_winner_can_be_kept(knn_project, digests):
    project, pipeline = knn_project, ["build", "reports", "dvc.lock", "data", "conf", "params.yaml"]
    before = digests(project, *pipeline)
    said = project.run(*RUN, KNN, "model.k=1,3", "data.skip_rows=1,2")
    assert digests(project, *pipeline) == before
    table = ranking(project, said)
    [(_, as_pipeline)] = table.query("`model.k` == 3 and `data.skip_rows` == 1").iterrows()
    assert_pipeline_has(project, "classification_knn", as_pipeline)

    said = project.run(*RUN, KNN, "model.k=1,9", "data.skip_rows=2")
    assert "1 of 2 points were computed before" in said
    assert set(follow_advice(project, said)) == {
        "params.yaml",
        "conf/experiment/classification_knn.yaml",
    }
    project.run("dvc", "repro")
    assert_pipeline_has(project, "classification_knn", ranking(project, said).iloc[0])


def test_own_data_and_class_with_a_failing_point(knn_project, stored_runs):
    project = knn_project
    own_table(project)
    project.write("threshold.py", OWN_MODEL)
    project.write("conf/model/threshold.yaml", "_target_: threshold.Threshold\n")
    sweep = [*RUN, "data=own", "model=threshold", "model.at=-0.5,13,0,0.5"]

    said = project.run(*sweep, status=1)
    assert "FAILED model.at=13: FileNotFoundError: unlucky" in said
    assert "1 of 4 points failed" in said
    assert ranking(project, said)["model.at"].iloc[0] == 0
    statuses = {name: status for name, status, *_ in stored_runs(project)}
    assert [statuses[f"at={at}"] for at in (13, 0.5)] == ["FAILED", "FINISHED"]

    project.replace("threshold.py", "self.at == 13", "False")
    said = project.run(*sweep)
    assert "computed before" not in said
    said = project.run(*sweep)
    assert "4 of 4 points were computed before" in said
    assert "has every run already" in said

    assert follow_advice(project, said) == ["conf/experiment/winner.yaml", "conf/pipeline.yaml"]
    project.run("dvc", "repro")
    assert_pipeline_has(project, "winner", ranking(project, said).iloc[0])


def test_changed_held_out_rows_are_recomputed_and_cannot_move_the_ranking(knn_project):
    tables, on_held_out = [], []
    for label in ("yes", "no"):
        own_table(knn_project, held_out_label=label)
        said = knn_project.run(*RUN, "data=own", "model=knn,naive_bayes,logistic", "seed=0,1")
        assert "computed before" not in said
        tables.append(ranking(knn_project, said))
        on_held_out.append(result_of(knn_project, tables[-1].iloc[0])["parts"]["test"]["scores"])
    assert [scores["accuracy"] for scores in on_held_out] == [1, 0]
    pd.testing.assert_frame_equal(*(table.drop(columns="folder") for table in tables))
    assert tables[0]["seeds"].tolist() == [2, 2, 2]


def test_datasets_are_ranked_apart(knn_project):
    said = knn_project.run(*RUN, "data=iris,bayes_nasty", "model=knn", "model.k=1,0,3", status=1)
    assert said.count("Ranked on validation") == 2
    assert said.count("Stand-in data") == 1
    assert "FAILED data=iris model.k=0: model.k must be" in said
    assert len(list(knn_project.root.glob("outputs/sweeps/*/sweep-?.png"))) == 2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.kk=1,2", "Did you mean 'k'?"),
        ("model.k=range(1,1000000000)", "10,000 points"),
        ("data.target=Ocena końcowa", "\"data.target='Ocena końcowa'\""),
        ("hydra/sweeper=optuna", "runs the grid"),
    ],
)
def test_a_sweep_that_cannot_work_stops_at_once(knn_project, override, message):
    [line] = knn_project.run(*RUN, KNN, override, status=1).splitlines()
    assert message in line
    assert not (knn_project.root / "outputs").exists()


def test_a_sweep_over_copies_of_noise_finds_nothing(knn_project):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(60, 3)), columns=list("abc"))
    noise["label"] = random.choice(["yes", "no"], 60)
    pd.concat([noise] * 4).to_csv(knn_project.root / "data/raw/own.csv", index=False)
    knn_project.write("conf/data/own.yaml", "source: {path: own.csv}\ntarget: label\n")
    said = knn_project.run(*RUN, "data=own", "model=knn", "model.k=1,15")
    assert "180 duplicate rows" in said
    assert "No point beats the baseline" in said
    assert "keep the winner" not in said
    assert ranking(knn_project, said)["accuracy"].max() < 0.7


def test_cfg_job_shows_what_would_run(knn_project, tmp_path):
    (tmp_path / "more/model").mkdir(parents=True)
    (tmp_path / "more/model/near.yaml").write_text(
        "_target_: chalklab.models.KNNClassifier\nk: 3\np: ${model.k}\nties: prior\n"
    )
    asked = [KNN, "variant=corrected", "model=near", "model.k=5,7", "~model.ties"]
    flags = ["hydra/sweeper=basic", "--config-dir", tmp_path / "more", "--cfg", "job"]
    shown = list(yaml.safe_load_all(knn_project.run(*RUN, *asked, *flags)))
    assert [(each["model"]["p"], each["model"]["ties"]) for each in shown] == [
        (5, "nearest"),
        (7, "nearest"),
    ]
    assert shown[0]["data"]["skip_rows"] == 0
    assert not (knn_project.root / "outputs").exists()


def test_a_sweep_says_how_sure_it_is(knn_project):
    said = knn_project.run(
        *RUN,
        "data=iris",
        "data.holdout=30",
        "model=knn",
        "model.k=5,9,80",
        "model.ties=random",
        "seed=0,1",
    )
    table = ranking(knn_project, said).set_index("model.k")
    assert table["tied_with_best"].to_dict() == {5: True, 9: True, 80: False}
    assert table.eval(
        "seed_min <= balanced_accuracy <= seed_max and low < balanced_accuracy < high"
    ).all()
    assert "On 30 held-out rows it has" in " ".join(said.split())
    [picture] = knn_project.root.glob("outputs/sweeps/*/boundaries.png")
    assert Image.open(picture).width > 600


def test_a_learning_curve_scores_the_same_rows_at_every_size(knn_project):
    said = knn_project.run(*RUN, "sweep=learning_curve", "data.train_rows=0.1,1.0")
    table = ranking(knn_project, said)
    parts = [result_of(knn_project, row)["parts"] for _, row in table.iterrows()]
    assert [(each["train"]["rows"], each["validation"]["rows"]) for each in parts] == [
        (150, 150),
        (15, 150),
    ]


def layers(axes, *best_first):
    choices = [Choice(dict(zip(axes, values, strict=True))) for values in best_first]
    for place, choice in enumerate(choices):
        score = 1 - place / 10
        scores = {"scores": {"accuracy": score}, "baseline": {"accuracy": 0.5}}
        choice.points = [SimpleNamespace(result={"parts": {"validation": scores}})]
        choice.interval = score - 0.25, score
    [chart] = sweep_figure(Ranking("", "accuracy", choices, False), axes).charts
    return {type(layer): layer for layer in chart.layers}


@pytest.mark.slow
def test_a_sweeps_pictures_follow_the_theme(knn_project):
    knn_project.write("conf/theme.yaml", 'colours: ["#123456", "#654321"]')
    knn_project.run(*RUN, KNN, "model.k=1,3")
    pictures = [*(knn_project.root / "outputs").glob("*/*/*.png")]
    assert len(pictures) == 4
    for path in pictures:
        pixels = np.asarray(Image.open(path).convert("RGB"), dtype=int)
        assert np.abs(pixels - [0x12, 0x34, 0x56]).max(axis=2).min() < 25, path


def test_numbers_make_a_curve():
    drawn = layers({"k": [5, 1, 3]}, [3], [5], [1])
    assert (drawn[Line].x, drawn[Line].y) == ([1, 3, 5], [0.8, 1, 0.9])
    assert drawn[Band].low == pytest.approx([0.55, 0.75, 0.65])
    assert drawn[Points].x == [3]


def test_names_make_intervals():
    assert layers({"model": ["a", "b"]}, ["b"], ["a"])[Intervals].names == ["b", "a"]


def test_two_axes_make_a_heat_map_with_a_gap_for_a_failed_point():
    drawn = layers({"k": [1, 3], "p": [1, 2]}, [3, 1], [1, 2], [1, 1])
    np.testing.assert_equal(drawn[Heatmap].values, [[0.8, 0.9], [1, np.nan]])
    np.testing.assert_allclose(np.mean(drawn[Paths].paths[0][:4], axis=0), [0, 1])
