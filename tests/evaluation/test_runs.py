import numpy as np
import pandas as pd
import pytest

from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import DataSettings, RunSettings
from lectures.A.datasets import iris

IRIS = iris(0)


def rows(dataset=IRIS, seed=0, classify=True, **settings):
    data = DataSettings(**{"kind": "numbers", "target": "species", "guards": False} | settings)
    model = {"_target_": f"sklearn.dummy.Dummy{'Classifier' if classify else 'Regressor'}"}
    run = Run.fit(RunSettings("custom", None, seed, "data", data, "dummy", model, {}), dataset)
    return run.train, run.test


def test_embedded_iris_is_the_lectures_file_in_another_order(shared_data):
    original = pd.read_csv(shared_data / "lectures/iris.csv")
    ours = IRIS.table.assign(species="Iris-" + IRIS.table["species"])
    assert sorted(ours.itertuples(index=False, name=None)) == sorted(
        original.itertuples(index=False, name=None)
    )


def test_without_shuffling_the_last_rows_are_held_out():
    train, test = rows(holdout=50, shuffle=False)
    assert (list(train.X.index), list(test.X.index)) == (list(range(100)), list(range(100, 150)))


def test_a_shuffled_holdout_is_stratified_seeded_and_apart_from_training():
    train, test = rows(holdout=0.2)
    assert np.unique(test.y, return_counts=True)[1].tolist() == [10, 10, 10]
    assert sorted([*train.X.index, *test.X.index]) == list(range(150))
    assert rows(holdout=0.2)[1].X.equals(test.X)
    assert not rows(holdout=0.2, seed=1)[1].X.equals(test.X)


def test_the_spelling_of_labels_does_not_move_the_holdout():
    renamed = Dataset(IRIS.table.replace({"setosa": "zebra"}))
    assert rows(renamed, holdout=0.2)[1].X.equals(rows(holdout=0.2)[1].X)


def test_one_class_against_the_rest_takes_in_extra_rows():
    extra = {"petal length": 3.9, "species": "setosa"}
    train, test = rows(features=["Petal Length"], positive="setosa", extra_rows=[extra])
    assert test is None
    assert dict(zip(*np.unique(train.y, return_counts=True), strict=True)) == {
        "not setosa": 100,
        "setosa": 51,
    }


def test_columns_are_named_as_they_are_for_the_reader():
    assert list(rows(features=["petal_length"])[0].X) == ["petal length"]
    twins = Dataset(IRIS.table.assign(Mass=1.0, MASS=2.0))
    assert list(rows(twins, features=["Mass"])[0].X) == ["Mass"]
    with pytest.raises(ChalklabError, match="'mass' could be 'Mass' or 'MASS'"):
        rows(twins, features=["mass"])


def test_a_tables_identifier_is_used_only_when_named():
    table = Dataset(IRIS.table.assign(id=range(150)))
    assert "id" not in rows(table, kind="table", guards=True)[0].X
    assert "id" in rows(table, kind="table", guards=True, features=["id"])[0].X


def test_rows_without_a_label_go_and_class_numbers_stay_whole():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4], "species": [0, np.nan, 1, 1]})
    train, _ = rows(Dataset(table))
    assert (train.y.tolist(), train.y.dtype.kind) == ([0, 1, 1], "i")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "specie"}, "data.target .*'specie'.*Did you mean 'species'"),
        ({"positive": "setsoa"}, "data.positive .*Did you mean 'setosa'"),
        ({"features": ["Species"]}, "data.features .*target"),
        ({"holdout": 149}, "data.holdout leaves too few"),
        ({"skip_rows": 150}, "0 labelled rows"),
        ({"kind": "corpus"}, "data.kind is 'corpus', but the data is a table"),
        ({"target": "petal width"}, "column 'species' is not numeric"),
        ({"extra_rows": [{"species": "setosa"}]}, "needs a value for 'sepal length'"),
        ({"target": "petal width", "features": ["petal length"]}, "predicts classes, but"),
        ({"group": "nobody"}, "data.group .*no column 'nobody'"),
        ({"classify": False}, "needs numbers, and the target 'species' holds labels"),
    ],
)
def test_settings_that_do_not_fit_the_data_are_named(settings, message):
    with pytest.raises(ChalklabError, match=message):
        rows(**settings)


def visits():
    random = np.random.default_rng(0)
    patient = random.permutation(120) // 3
    table = pd.DataFrame({"x": random.normal(size=120), "who": patient, "species": patient % 2})
    return table.assign(day=random.permutation(120) // 2)


def test_copies_stay_on_one_side_of_a_holdout():
    table = Dataset(pd.concat([visits()[["x", "species"]]] * 3, ignore_index=True))
    train, test = rows(table, guards=True, holdout=0.25)
    assert len(test.y) == 90
    assert not set(train.X["x"]) & set(test.X["x"])


@pytest.mark.parametrize("named", [{"group": "who"}, {"guards": True}])
def test_groups_stay_on_one_side_of_a_holdout(named):
    table = visits().rename(columns={} if "group" in named else {"who": "patient_id"})
    train, test = rows(Dataset(table), holdout=30, **named)
    patients = visits()["who"]
    assert len(test.y) == 30
    assert not set(patients[train.X.index]) & set(patients[test.X.index])
    assert list(train.X) == ["x", "day"]


def test_a_holdout_in_time_is_the_latest_rows():
    table = visits()
    train, test = rows(Dataset(table), holdout=30, time="day")
    assert table["day"][train.X.index].max() < table["day"][test.X.index].min()


def test_a_copy_of_the_target_is_left_out_of_an_experiment():
    table = Dataset(visits().assign(outcome=lambda t: 5 - t["species"]))
    assert "outcome" not in rows(table, guards=True)[0].X
