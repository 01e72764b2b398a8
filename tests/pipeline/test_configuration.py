import inspect
import pkgutil

import pytest
from hydra import initialize_config_dir

from chalklab import load_model
from chalklab.errors import ChalklabError
from chalklab.evaluation.estimators import build
from chalklab.pipeline.composition import Composer
from chalklab.pipeline.config_files import REMOVED, read_yaml
from chalklab.pipeline.project import Project
from chalklab.pipeline.stages import configure, prepare, train


@pytest.fixture(scope="module")
def lectures(new_project):
    return Project(new_project().root)


@pytest.fixture
def composer(lectures):
    with initialize_config_dir(str(lectures.conf), version_base="1.3"):
        yield Composer(lectures)


@pytest.mark.slow
def test_every_model_file_gives_its_classs_own_defaults(composer):
    for name in composer.options("model"):
        if name.startswith("polynomial") or name.endswith("l_naive_bayes") or "complement" in name:
            continue  # these are other settings of a class that has a file of its own
        if name.startswith("boosting"):
            continue  # scikit-learn's settings change with its version
        settings, _ = composer.settings({"data": "iris", "model": name})
        kind = pkgutil.resolve_name(settings.model["_target_"])
        assert build(settings.model, 0).get_params() | {"random_state": 0} == (
            kind().get_params() | {"random_state": 0}
        )
        written = read_yaml(composer.project.conf / "model" / f"{name}.yaml").keys()
        assert written >= inspect.signature(kind).parameters.keys() - {"random_state"}, name


def test_later_layers_win(composer):
    def solver_and_step(**overrides):
        model = composer.settings({"experiment": "nasty_logistic", **overrides})[0].model
        return model["solver"], model["step"]

    assert solver_and_step() == ("batch", 0.05)  # from the experiment, and from params.yaml
    assert solver_and_step(variant="corrected") == ("newton", 0.05)
    assert solver_and_step(**{"variant": "corrected", "model.solver": "sgd"}) == ("sgd", 0.05)


def test_overrides_apply_before_interpolations_resolve(composer):
    asked = {"experiment": "classification_knn", "model.p": "${model.k}", "model.k": 5}
    assert composer.settings(asked)[0].model["p"] == 5


def test_a_removed_key_takes_its_default(composer):
    asked = {"experiment": "classification_knn", "model.k": REMOVED, "data.skip_rows": REMOVED}
    settings, _ = composer.settings(asked)
    assert (settings.model["k"], settings.data.skip_rows) == (5, 0)


def test_another_model_or_dataset_drops_the_experiments_settings_for_its_own(composer):
    settings, _ = composer.settings({"experiment": "outlier_knn", "model": "naive_bayes"})
    assert settings.model == {"_target_": "chalklab.models.GaussianNaiveBayes"}
    assert settings.data.positive == "setosa"
    settings, _ = composer.settings({"experiment": "outlier_knn", "data": "bayes_nasty"})
    assert (settings.data.positive, settings.model["k"]) == (None, 1)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model.k", 0, "model.k must be a whole number of at least 1, not 0"),
        ("model.k", True, "model.k must be a whole number"),
        ("model.p", -1, "model.p must be"),
        ("model.ties", "first", "model.ties must be 'nearest' or"),
        ("model._target_", "no.such.Class", "model._target_ cannot be imported"),
        ("model._target_", "os.system", "model._target_ must be a scikit-learn estimator"),
        ("model", "knnn", "model cannot be 'knnn'. Did you mean 'knn'?"),
        ("modle.k", 1, "modle is not a setting. Did you mean 'model'?"),
        ("data.skip_row", 1, "data.skip_row is not a setting. Did you mean 'skip_rows'?"),
        ("data.skip_rows", "many", "data.skip_rows has the wrong type"),
        ("data.features", 3, "data.features has the wrong type"),
        ("data.holdout", 1.5, "data.holdout must be"),
        ("data.source.bultin", "iris", "data.source.bultin is not a setting"),
        ("text.token", "words", "text.token is not a setting"),
        ("validation.folds", 1, "validation.folds must be a whole number of at least 2"),
        ("variant", "fixed", "variant cannot be 'fixed'"),
        ("model.kk", REMOVED, "model.kk is not set"),
        ("seed", -1, "seed must be a whole number"),
        ("seed.x", 1, "seed.x is not a setting"),
    ],
)
def test_a_bad_override_is_named(composer, key, value, message):
    with pytest.raises(ChalklabError) as refusal:
        composer.settings({"experiment": "classification_knn", key: value})
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


EXPERIMENT = "conf/experiment/classification_knn.yaml"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("params.yaml", "classification_knn", "clasification_knn", "Did you mean 'classification_"),
        ("params.yaml", "seed: 0", "seed: [0", "params.yaml: while parsing"),
        ("params.yaml", "seed: 0", "seed: x", "params.yaml: seed must be a whole number"),
        (EXPERIMENT, "/model: knn", "/model: nn", "Could not find 'model/nn'"),
        (EXPERIMENT, "/data: classification", "/data: iris", "conf/pipeline.yaml says"),
        (EXPERIMENT, "{skip_rows: 0}", "{skip_rows: -1}", "data.skip_rows must be"),
        (EXPERIMENT, "# @package _global_\n", "", "@package _global_"),
        ("conf/data/classification.yaml", "builtin: classification", "path: ../a.csv", "data/raw"),
        ("conf/data/classification.yaml", "target:", "targte:", "targte is not a setting"),
        ("conf/pipeline.yaml", "chapter: mine", "chapter: A", "not listed in chapters"),
        ("conf/pipeline.yaml", "classification_knn", "a;b", "must be made of letters"),
        ("conf/pipeline.yaml", "- mine", "- mine\n- Mine", "macOS cannot tell from 'mine'"),
        ("conf/pipeline.yaml", "mine", "Aux", "Windows reserves"),
        ("conf/pipeline.yaml", "classification_knn", "absent", "cannot be 'absent'"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(new_project, file, old, new, message):
    project = new_project(experiments=["classification_knn"])
    project.replace(file, old, new)
    with pytest.raises(ChalklabError) as refusal:
        configure.main(Project(project.root))
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert not Project(project.root).config.exists()
    assert not Project(project.root).reports.exists()


def test_params_win_over_the_experiments_own_file(new_project):
    project = new_project(experiments=["classification_knn"])
    project.replace(EXPERIMENT, "variants:", "model: {k: 2}\nvariants:")
    configure.main(Project(project.root))
    assert project.json("reports/settings.json")["classification_knn"]["model"]["k"] == 3


WEIGHTED = """
_target_: sklearn.pipeline.Pipeline
steps:
  - [fit, {_target_: sklearn.linear_model.LogisticRegression, C: .inf, class_weight: {0: 1, 1: 5}}]
"""


def test_settings_reach_the_model_as_written(new_project):
    project = new_project(experiments=["classification_knn"])
    project.write("conf/model/knn.yaml", WEIGHTED)
    project.set_params({"classification_knn": None})
    variant = "variants:\n  other: {model: {steps.0.1.class_weight: {0: 2, 1: 1}}}"
    project.replace(EXPERIMENT, "variants:", variant)
    configure.main(Project(project.root))
    prepare.main(Project(project.root), "classification")
    train.main(Project(project.root), "classification_knn")
    saved = project.root / "build/models/mine/classification_knn/classification_knn"
    steps = [load_model(f"{saved}{variant}.chalk")[-1][-1] for variant in ("", ".other")]
    assert [(each.C, each.class_weight) for each in steps] == [
        (float("inf"), {0: 1, 1: 5}),
        (float("inf"), {0: 2, 1: 1}),
    ]


@pytest.mark.parametrize("experiments", [["iris_least_squares"], []])
def test_a_renamed_lecture_is_an_error_that_names_both_folders(new_project, experiments):
    project = new_project(chapters=["B"])
    places = {name: {"chapter": "B", "dataset": "iris"} for name in experiments}
    project.update_yaml("conf/pipeline.yaml", {"experiments": places})
    (project.root / "lectures/B").rename(project.root / "lectures/week2")
    with pytest.raises(ChalklabError, match="lectures/B/ does not exist, and lectures/week2/"):
        configure.main(Project(project.root))


def test_a_draft_beside_a_group_of_experiments_is_only_mentioned(new_project, capsys):
    project = new_project(experiments=["classification_knn"])
    project.write("lectures/draft/lecture.md", "# Soon\n")
    configure.main(Project(project.root))
    assert "lectures/draft/ is left out" in capsys.readouterr().out


def test_a_removed_comparison_goes_but_a_users_own_beside_it_stays(new_project):
    project = new_project(experiments=["classification_knn"])
    project.write("build/results/comparisons/removed/record.json", "{}")
    for name in ("removed", "by_hand"):
        project.write(f"reports/comparisons/{name}/report.html", "")
    project.write("reports/comparisons/removed/.chalklab-files.json", '{"files": ["report.html"]}')
    configure.main(Project(project.root))
    assert [path.name for path in project.root.glob("*/**/comparisons/*")] == ["by_hand"]
