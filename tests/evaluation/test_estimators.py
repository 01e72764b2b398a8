"""Anyone's estimator, built from config as Hydra's users write it."""

import pytest
from sklearn.ensemble import RandomForestClassifier

from chalklab.errors import SettingError
from chalklab.evaluation.estimators import build

FOREST = {"_target_": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 3}
SCALER = {"_target_": "sklearn.preprocessing.StandardScaler"}
SPLITTER = {"_target_": "sklearn.model_selection.KFold", "shuffle": True}


def seeds(config, seed):
    return [v for k, v in build(config, seed).get_params().items() if k.endswith("random_state")]


@pytest.mark.parametrize(
    "config",
    [
        {"_target_": "sklearn.pipeline.Pipeline", "steps": [["scale", SCALER], ["trees", FOREST]]},
        {"_target_": "sklearn.pipeline.make_pipeline", "_args_": [SCALER, FOREST]},
    ],
)
def test_pipelines_build_either_way(config):
    assert isinstance(build(config, 0)[-1], RandomForestClassifier)


def test_every_level_gets_a_stream_of_its_own_from_the_seed():
    nested = {"_target_": "sklearn.ensemble.BaggingClassifier", "estimator": FOREST}
    assert seeds(nested, 0) == seeds(nested, 0)
    assert len({*seeds(nested, 0), *seeds(nested, 1)} - {None}) == 4


def test_a_splitter_is_seeded_and_a_given_seed_stays():
    search = {"_target_": "sklearn.model_selection.GridSearchCV", "param_grid": {}, "cv": SPLITTER}
    built = build(search | {"estimator": FOREST | {"random_state": 42}}, 0)
    assert built.estimator.random_state == 42
    assert isinstance(built.cv.random_state, int)


def test_a_class_that_takes_any_keyword_gets_it():
    assert build({"_target_": "lightgbm.LGBMClassifier", "verbose": -1}, 0).verbose == -1


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (FOREST | {"max_dept": 2}, "Did you mean 'max_depth'"),
        (FOREST | {"max_depth": 0}, "'max_depth' parameter"),
        (
            {"_target_": "sklearn.ensemble.BaggingClassifier", "estimator": FOREST | {"k": 1}},
            "estimator cannot be built.*'k'",
        ),
        (
            {"_target_": "sklearn.pipeline.make_pipeline", "_args_": [FOREST | {"max_depth": 0}]},
            "'max_depth' parameter",
        ),
    ],
)
def test_a_bad_setting_is_named_at_any_depth(config, message):
    with pytest.raises(SettingError, match=message):
        build(config, 0)
