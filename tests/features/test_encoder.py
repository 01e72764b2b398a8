import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.features.roles import roles_of
from chalklab.models import TableEncoder, load_model, save_model

CHECKS = [
    pair
    for pair in estimator_checks_generator(TableEncoder())
    if "array_api" not in pair[1].func.__name__
]


@pytest.mark.parametrize(("encoder", "check"), CHECKS)
def test_scikit_learn_contract(encoder, check):
    check(encoder)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    words = ["red", "green", "slow", "fast", "car", "boat"]
    return pd.DataFrame(
        {
            "size": np.where(random.random(60) < 0.2, np.nan, random.normal(size=60)),
            "member": pd.array(random.choice([True, False, None], 60), dtype="boolean"),
            "town": random.choice(["Brno", "Łódź", "Oslo"], 60),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(60) * 11, "D"),
            "note": [" ".join(random.choice(words, 6)) for _ in range(60)],
        }
    )


def features(encoder, table):
    return pd.DataFrame(encoder.transform(table), columns=encoder.get_feature_names_out())


def test_roles_follow_the_values(table):
    assert list(roles_of(table).values()) == ["number", "number", "category", "date", "text"]


def test_agrees_with_scikit_learn(table):
    ours = features(TableEncoder().fit(table), table)
    scaled = SimpleImputer().fit_transform(StandardScaler().fit_transform(table[["size"]]))
    np.testing.assert_allclose(ours[["size"]], scaled, atol=1e-12)
    one_hot = OneHotEncoder(sparse_output=False).fit_transform(table[["town"]])
    np.testing.assert_array_equal(ours.filter(like="town"), one_hot)
    np.testing.assert_array_equal(ours["member is missing"], table["member"].isna())


def test_column_order_extra_columns_and_batch_size_do_not_matter(table):
    encoder = TableEncoder()
    whole = encoder.fit_transform(table)
    other = table[table.columns[::-1]].assign(extra=1)
    np.testing.assert_array_equal(encoder.transform(other), whole)
    np.testing.assert_array_equal(encoder.transform(other.iloc[[7]]), whole[[7]])


def test_row_order_offset_and_unit_do_not_matter(table):
    changed = table.assign(size=table["size"] * 1e3 + 1.7e9).iloc[::-1]
    np.testing.assert_allclose(
        TableEncoder().fit_transform(changed)[::-1], TableEncoder().fit_transform(table), atol=1e-8
    )


def test_a_row_of_nothing_known_is_finite(table):
    row = pd.DataFrame([dict.fromkeys(table) | {"town": "Paris"}])
    encoded = features(TableEncoder().fit(table), row).iloc[0]
    assert set(encoded.index[encoded != 0]) == {"size is missing", "member is missing"}


def test_categories_match_across_case_and_number_types():
    train = pd.DataFrame({"code": [1, 1, 2, 2], "town": ["Brno", "Brno", "Oslo", "Oslo"]})
    encoder = TableEncoder(dict.fromkeys(train, "category")).fit(train)
    query = pd.DataFrame({"code": [2.0, np.nan], "town": [" BRNO", None]})
    assert encoder.transform(query).tolist() == [[0, 1, 1, 0], [0, 0, 0, 0]]


def test_only_the_commonest_categories_get_a_column():
    train = pd.DataFrame({"c": list("aaaabbbccd")})
    assert TableEncoder(max_categories=2).fit(train).categories_ == {"c": ["a", "b"]}


def test_columns_that_were_empty_or_constant_in_training_stay_silent():
    train = pd.DataFrame({"empty": [np.nan] * 3, "same": [0.1] * 3, "text": ["", "?", None]})
    encoder = TableEncoder({"empty": "number", "same": "number", "text": "text"}).fit(train)
    assert not encoder.transform(pd.DataFrame({"empty": [3], "same": [9], "text": ["a"]})).any()


def test_new_year_lies_beside_the_old(table):
    days = pd.to_datetime(["2020-12-31", "2021-01-01", "2021-07-01"])
    encoded = features(TableEncoder({"joined": "date"}).fit(table), pd.DataFrame({"joined": days}))
    eve, new_year, july = encoded.filter(like="time of year").to_numpy()
    assert np.linalg.norm(eve - new_year) < 0.05 < 2 < np.linalg.norm(eve - july)


def test_all_words_make_the_same_matrix_sparse(table):
    matrix = TableEncoder(max_words=None).fit_transform(table)
    assert sparse.issparse(matrix)
    np.testing.assert_array_equal(matrix.toarray(), TableEncoder().fit_transform(table))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="town"), "missing: 'town'"),
        (lambda table: table.assign(size="big"), "'size' holds 'big', not a number"),
        (lambda table: table.assign(size=np.inf), "'size' holds an infinity"),
        (lambda table: table.assign(joined="soon"), "'joined' holds 'soon', not a date"),
    ],
)
def test_bad_columns_are_named(table, change, message):
    with pytest.raises(ChalklabError, match=message):
        TableEncoder().fit(table).transform(change(table))


def test_survives_saving(table, tmp_path):
    encoder = TableEncoder().fit(table)
    save_model(encoder, tmp_path / "encoder.chalk")
    loaded = load_model(tmp_path / "encoder.chalk")
    np.testing.assert_array_equal(loaded.transform(table), encoder.transform(table))


def test_categories_match_as_the_reader_merges_them():
    encoder = TableEncoder().fit(pd.DataFrame({"said": ["Don't know", "yes"] * 2}))
    assert encoder.transform(pd.DataFrame({"said": ["don’t know."]})).tolist() == [[1, 0]]


def test_a_time_of_day_wraps_round():
    train = read_table(pd.DataFrame({"at": [f"{hour}:30" for hour in range(24)]})).table
    query = pd.DataFrame({"at": ["23:59", "00:01", "12:00", None]})
    encoder = TableEncoder().fit(train)
    encoded = encoder.transform(read_table(query, like={"at": "time"}).table)
    late, early, noon, unknown = encoded
    assert np.linalg.norm(late - early) < 0.05 < 2 < np.linalg.norm(late - noon)
    assert not unknown.any()
    assert len(encoder.features()) == 2
    np.testing.assert_allclose(encoder.transform(query), encoded, atol=1e-9)


def test_a_duration_is_a_number():
    seconds = pd.DataFrame({"took": [90, None, 4000, 7.5]})
    durations = seconds.apply(pd.to_timedelta, unit="s")
    assert roles_of(durations) == {"took": "number"}
    assert np.array_equal(*map(TableEncoder().fit_transform, (seconds, durations)))


def test_rows_that_reach_no_limit_need_no_mark():
    train = read_table(pd.DataFrame({"lead": ["<0.5", "1.5", "2.5", "<0.5"]})).table
    encoder = TableEncoder().fit(train)
    assert np.array_equal(encoder.transform(train[["lead"]][1:3]), encoder.transform(train[1:3]))


@pytest.mark.parametrize("max_words", [None, 5])
def test_scikit_learns_output_setting_changes_nothing(max_words):
    table = pd.DataFrame({"age": [1.0, 2, 4], "note": ["red fox", "red hen", "old hen"]})
    encoder = TableEncoder({"age": "number", "note": "text"}, max_words=max_words)
    expected = encoder.fit_transform(table)
    with config_context(transform_output="pandas"):
        for found in encoder.fit_transform(table), encoder.transform(table):
            assert type(found) is type(expected)
            assert (found != expected).sum() == 0
