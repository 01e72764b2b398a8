import io
import json
import pickle
import re
import sys
import threading
import zipfile
from collections import Counter, OrderedDict, defaultdict
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from chalklab.errors import ChalklabError
from chalklab.models import GaussianNaiveBayes
from chalklab.models.base import Estimator
from chalklab.prediction.storage import (
    VERSION,
    load_model,
    needs_trust,
    read_about,
    save_model,
    state,
)

pytestmark = pytest.mark.filterwarnings("error")


class Holder(Estimator):
    def __init__(self, value=None):
        self.value = value

    def fit(self, X, y):
        return self


class Forgetful(Holder):
    def __getstate__(self):
        return {"value": self.value}

    def __setstate__(self, saved):
        self.value, self.cache = saved["value"], "rebuilt"


@dataclass(frozen=True)
class Frozen:
    x: float


@dataclass(slots=True)
class Slotted:
    x: float


@dataclass(frozen=True, slots=True)
class FrozenSlotted:
    x: float


class Pair(NamedTuple):
    x: float
    y: float


class Side(Enum):
    LEFT = 1


TRUSTED = [Holder, Forgetful]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.chalk"


def round_trip(model, path):
    save_model(model, path)
    return load_model(path, TRUSTED)


def rewrite(path, edit=lambda manifest: None, members=None, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(content["manifest.json"])
    edit(manifest)
    content |= {"manifest.json": json.dumps(manifest), **(members or {})}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**80, -0.0, 0.1, float("inf"), float("-inf"), float("nan"), "żółć\0\ud800"],
        ((), [], {}, (1, [2, (3,)])),
        {"b": 1, "a": 2, 3: None, (1, "x"): [], "kind": "object"},
        [np.float32(0.1), np.int8(3), np.True_, np.str_("a"), np.str_(""), np.float64("nan")],
        np.datetime64("2020-02-29"),
        list(np.arange(100, dtype=np.int32)),
        ["", "ż", "a\nb", "\0", "\ud800", "\udc00", "😀"] * 10,
        [""] * 40,
        [Frozen(1.5), Slotted(2.5), FrozenSlotted(3.5), Pair(1, 2), Side.LEFT],
        [
            {1, 2},
            frozenset("a"),
            b"\0a",
            bytearray(2),
            1j,
            range(3),
            slice(1, None),
            re.compile("a"),
        ],
        [Counter("aab"), OrderedDict(b=1, a=2), defaultdict(list, a=[1]), partial(np.clip, min=0)],
        [np.dtype("f4"), np.float32, np.log1p, np.ma.masked_equal([1, 2], 2).tolist(), pd.NA],
        pd.Index(["a", "b"], name="columns"),
        pd.DataFrame({"a": [1.5, None], 2: pd.Categorical(["x", "y"]), "c": ["u", None]}, [3, 3]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_with_their_types(value, path):
    assert repr(round_trip(Holder(value), path).value) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.arange(12.0).reshape(3, 4).T,
        np.arange(12)[::2],
        np.empty((0, 3), np.float32),
        np.array(True),
        np.array([["a", "żż"], ["", "c"]], dtype="U9"),
        np.array(["NA", "None"], dtype=object),
        np.array([], dtype=str),
    ],
    ids=lambda array: array.dtype.str,
)
def test_arrays_come_back_writable(array, path):
    loaded = round_trip(Holder(array), path).value
    np.testing.assert_array_equal(loaded, array, strict=True)
    assert loaded.flags.writeable


@pytest.mark.parametrize(
    "kind", [sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix]
)
def test_sparse_matrices_come_back(kind, path):
    matrix = kind(np.array([[0, 1.5, 0], [2, 0, 0]]))
    loaded = round_trip(Holder(matrix), path).value
    assert type(loaded) is kind
    np.testing.assert_array_equal(loaded.toarray(), matrix.toarray())


@pytest.mark.parametrize("last", [DummyClassifier(), DummyRegressor()])
def test_pipeline_of_scikit_learn_steps_needs_no_trust(last, path):
    X = pd.DataFrame(np.random.default_rng(0).random((9, 2)), columns=["a", "b"])
    steps = StandardScaler(), RobustScaler(), MaxAbsScaler(), MinMaxScaler(), TfidfTransformer()
    model = make_pipeline(*steps, last).fit(X, np.arange(9) % 2)
    save_model(model, path)
    loaded = load_model(path)
    assert (loaded[:-1].transform(X) != model[:-1].transform(X)).nnz == 0
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def test_bytes_depend_on_the_model_alone(path, monkeypatch):
    model = StandardScaler().fit([[1.0], [2.0]])
    save_model(model, path)
    first = path.read_bytes()
    monkeypatch.setattr("time.time", lambda: 2e9)
    model.copy = vars(model).pop("copy")  # the order of attributes means nothing
    for again in (model, load_model(path)):
        save_model(again, path)
        assert path.read_bytes() == first


def test_getstate_and_setstate_are_honoured(path):
    model = Forgetful(3)
    model.cache = lambda: None
    assert vars(round_trip(model, path)) == {"value": 3, "cache": "rebuilt"}


def test_about_is_read_without_trusting_the_model(path):
    save_model(Holder(), path, about={"target": "gatunek ż", "rows": np.int64(3)})
    assert read_about(path) == {"target": "gatunek ż", "rows": 3}


def test_large_vocabulary_takes_little_more_than_its_letters(path):
    words = [f"word{number}" for number in range(130_000)] + ["x" * 100]
    loaded = round_trip(Holder(np.array(words)), path)
    assert loaded.value.tolist() == words
    assert path.stat().st_size < 1.2 * sum(map(len, words))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (lambda: 0, r"model\.value is a function"),
        (Holder().fit, r"model\.value is a function"),
        ([threading.Lock()], r"model\.value holds a lock"),
    ],
)
def test_unsavable_model_says_why_and_keeps_the_old_file(value, reason, path):
    save_model(Holder(1), path)
    with pytest.raises(ChalklabError, match=reason):
        save_model(Holder(value), path)
    assert load_model(path, TRUSTED).value == 1
    assert list(path.parent.iterdir()) == [path]


def test_model_that_contains_itself_is_refused(path):
    model = Holder()
    model.value = [model]
    with pytest.raises(ChalklabError, match="contains itself"):
        save_model(model, path)


def test_own_class_needs_trust(path):
    save_model(Holder(), path)
    with pytest.raises(ChalklabError, match=r"Holder.*trusted="):
        load_model(path)
    assert needs_trust(path) == [f"{__name__}.Holder"]
    assert type(load_model(path, needs_trust(path))) is Holder


def test_our_class_is_found_after_it_has_moved(path):
    save_model(GaussianNaiveBayes(), path)
    moved = {"class": "chalklab.models.old.home.GaussianNaiveBayes"}
    rewrite(path, lambda manifest: manifest["model"].update(moved))
    assert type(load_model(path)) is GaussianNaiveBayes


@pytest.mark.parametrize(
    "name",
    [
        "this.Anything",
        "sklearn.utils.parallel.Parallel",
        "sklearn.pipeline.defaultdict",  # imported there, not defined there
        "sklearn.conftest.Anything",
        "chalklab.prediction.storage.state.Decoder",
    ],
)
def test_other_classes_are_neither_imported_nor_built(name, path):
    save_model(DummyRegressor(), path)
    rewrite(path, lambda manifest: manifest["model"].update({"class": name}))
    with pytest.raises(ChalklabError, match=name.rpartition(".")[2]):
        load_model(path)
    assert "this" not in sys.modules


def test_newer_format_asks_for_an_upgrade(path):
    save_model(DummyRegressor(), path)
    rewrite(path, lambda manifest: manifest.update(version=VERSION + 1))
    for read in (load_model, read_about):
        with pytest.raises(ChalklabError, match=rf"version {VERSION + 1}.*Upgrade"):
            read(path)


def test_missing_file_is_named(path):
    with pytest.raises(ChalklabError, match=r"model\.chalk: No such file"):
        load_model(path)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps(DummyRegressor())])
def test_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ChalklabError, match="not a Chalklab model"):
        load_model(path)


def test_truncated_file_is_refused(path):
    save_model(Holder(np.arange(5.0)), path)
    whole = path.read_bytes()
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        with pytest.raises(ChalklabError, match="incomplete"):
            load_model(path, TRUSTED)


def test_no_damaged_byte_changes_the_model_unnoticed(path):
    save_model(Holder(np.arange(5.0)), path)
    whole = path.read_bytes()
    refused = 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert load_model(path, TRUSTED).value.tolist() == [0, 1, 2, 3, 4]
        except ChalklabError:
            refused += 1
    assert refused > len(whole) / 2  # the rest are the zip's dates and spare fields


def use_array_twice(manifest):
    attributes = manifest["model"]["attributes"]
    attributes["again"] = attributes["value"]


@pytest.mark.parametrize(
    "change",
    [
        {"compression": zipfile.ZIP_DEFLATED},
        {"edit": use_array_twice},
        {"members": {"arrays/0.npy": npy(np.array([None]))}},  # a pickled array
        {"members": {"arrays/1.npy": npy(np.array([0, 99]))}},  # a column that does not exist
    ],
)
def test_file_that_breaks_the_format_is_refused(change, path):
    save_model(Holder(sparse.csr_array(np.eye(2))), path)
    rewrite(path, **change)
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path, TRUSTED)


def test_padded_strings_are_limited_both_ways(path, monkeypatch):
    model = Holder(np.array(["a"] * 10, dtype="U100"))
    save_model(model, path)
    monkeypatch.setattr(state, "PADDED_TEXT_LIMIT", 1000)
    with pytest.raises(ChalklabError, match="fixed-width"):
        load_model(path, TRUSTED)
    with pytest.raises(ChalklabError, match="fixed-width"):
        save_model(model, path)
