"""Other libraries' estimators in model files: answers, bytes, trust, checks and versions."""

import json
import os
import re
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse, stats
from sklearn import ensemble, linear_model, neighbors, preprocessing, svm
from sklearn.base import clone, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from chalklab.errors import ChalklabError
from chalklab.models import GaussianNaiveBayes
from chalklab.models.boosting import BoostingClassifier
from chalklab.prediction.storage import load_model, needs_trust, save_model, sklearn_internals

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 4))
Y = (X[:, 0] > 0).astype(int) + (X[:, 1] > 0.5)
TABLE = pd.DataFrame({"size": X[:, 0], "shade": pd.Categorical(np.array(list("abc"))[Y])})
TABLE.loc[::9, "size"] = np.nan
TEXTS = [f"the {word} word{row % 7}" for row, word in enumerate(np.array(["aa", "bb", "cc"])[Y])]

TREE = DecisionTreeClassifier(random_state=0)
BOOSTING = ensemble.GradientBoostingClassifier(n_estimators=2)
HISTOGRAMS = ensemble.HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=5)
KNN = neighbors.KNeighborsClassifier(leaf_size=5)
MEMBERS = [("tree", TREE), ("bayes", GaussianNB())]
STACK = ensemble.StackingClassifier(MEMBERS, cv=2)
COLUMNS = ColumnTransformer(
    [
        (
            "numbers",
            SimpleImputer(add_indicator=True),
            make_column_selector(dtype_include=np.number),
        ),
        ("categories", preprocessing.OneHotEncoder(), TABLE.columns[1:]),
    ]
)
ON_NUMBERS = [
    TREE,
    BOOSTING,
    KNN,
    STACK,
    ensemble.RandomForestClassifier(3),
    ensemble.ExtraTreesRegressor(3, max_leaf_nodes=6),
    ensemble.GradientBoostingRegressor(n_estimators=2, loss="huber"),
    ensemble.HistGradientBoostingRegressor(max_iter=2, loss="poisson"),
    ensemble.AdaBoostClassifier(n_estimators=2),
    ensemble.BaggingClassifier(n_estimators=2, max_features=2),
    ensemble.VotingClassifier(MEMBERS, voting="soft"),
    MLPClassifier([4], max_iter=3),
    neighbors.KNeighborsRegressor(algorithm="ball_tree", leaf_size=5, p=3),
    svm.SVC(),
    svm.SVR(epsilon=9),  # no support vectors
    svm.LinearSVC(),
    linear_model.LogisticRegression(),
    linear_model.SGDClassifier(loss="log_loss"),
    linear_model.TweedieRegressor(power=1.5),
    GaussianProcessRegressor(kernels.Matern() + kernels.WhiteKernel(), optimizer=None),
    LinearDiscriminantAnalysis(),
    CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=2),
    GridSearchCV(TREE, {"max_depth": range(1, 3)}, scoring="f1_macro", cv=StratifiedKFold(2)),
    RandomizedSearchCV(svm.SVC(), {"C": stats.loguniform(1, 9)}, n_iter=2, cv=2),
    TransformedTargetRegressor(linear_model.Ridge(), func=np.log1p, inverse_func=np.expm1),
    make_pipeline(KNNImputer(), preprocessing.SplineTransformer(), PCA(2), KMeans(2), TREE),
    make_pipeline(SelectKBest(k=3), RFE(TREE)),
]
CASES = [
    *((model, X) for model in ON_NUMBERS),
    (svm.NuSVC(nu=0.2), sparse.csr_array(X)),
    (svm.SVC(kernel="precomputed"), X @ X.T),
    (HISTOGRAMS, TABLE),
    (make_pipeline(COLUMNS, TREE), TABLE),
    (make_pipeline(TfidfVectorizer(stop_words=list(ENGLISH_STOP_WORDS)), MultinomialNB()), TEXTS),
    (LGBMClassifier(n_estimators=2, min_child_samples=5, verbose=-1, n_jobs=1), TABLE),
    (LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1), X),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.chalk"


def fitted(model, rows=X):
    model = clone(model)
    model.set_params(**{name: 0 for name in model.get_params() if name.endswith("random_state")})
    return model.fit(rows, Y + 0.5 if is_regressor(model) else Y)


def rewrite(path, edit):
    """Apply `edit(manifest, arrays)` to a file, as a program other than ours might."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        arrays = {name: np.load(archive.open(name)) for name in archive.namelist()[1:]}
    edit(manifest, arrays)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array)


def found(node, field):
    """Return the first value in a manifest that has this name."""
    if isinstance(node, dict) and field in node:
        return node[field]
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return next(filter(None, (found(part, field) for part in parts)), None)


@pytest.mark.parametrize(("model", "rows"), CASES, ids=[type(case[0]).__name__ for case in CASES])
def test_estimator_keeps_its_answers_and_its_bytes(model, rows, path):
    first = fitted(model, rows)
    save_model(first, path)
    content, name = path.read_bytes(), type(model).__name__
    trusted = [f"lightgbm.{name}"] if name.startswith("LGBM") else []
    assert needs_trust(path) == trusted
    loaded = load_model(path, trusted)
    for method in ("predict", "predict_proba", "decision_function"):
        if hasattr(first, method):
            expected = getattr(first, method)(rows)
            np.testing.assert_allclose(getattr(loaded, method)(rows), expected, rtol=1e-12)
    for equal in (first, loaded, fitted(model, rows)):
        save_model(equal, path)
        assert path.read_bytes() == content


def test_every_private_name_still_finds_its_class(path, monkeypatch):
    """A class or attribute that scikit-learn renames would otherwise just skip its check."""
    wanted, used = set(), set()

    def spy(label, function):
        wanted.add(label)
        return lambda *arguments: used.add(label) or function(*arguments)

    for table in ("CLEANERS", "PART_CHECKS", "OBJECT_CHECKS"):
        for name, entry in (entries := getattr(sklearn_internals, table)).items():
            *marker, function = entry if isinstance(entry, tuple) else [entry]
            watched = spy((table, name), function)
            monkeypatch.setitem(entries, name, (*marker, watched) if marker else watched)
    words, clusters = fitted(TfidfVectorizer(), TEXTS), fitted(KMeans(2))
    models = [BOOSTING, HISTOGRAMS, KNN, STACK, svm.SVC(), GridSearchCV(TREE, {}, cv=2)]
    for model in [*map(fitted, models), words, clusters, with_requests()]:
        save_model(model, path)
    assert used == wanted
    assert "_stop_words_id" in vars(words)


def with_requests():
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = preprocessing.StandardScaler().set_fit_request(sample_weight=False)
        ridge = linear_model.Ridge().set_fit_request(sample_weight=True)
        search = GridSearchCV(ridge.set_score_request(sample_weight=False), {}, cv=2)
        return make_pipeline(scaler, search).fit(X, Y, sample_weight=Y + 1)


def test_requests_for_metadata_are_saved_and_still_route(path):
    save_model(model := with_requests(), path)
    with sklearn.config_context(enable_metadata_routing=True):
        for each in (load_model(path), clone(load_model(path)).fit(X, Y, sample_weight=Y + 1)):
            np.testing.assert_array_equal(each.predict(X), model.predict(X))


def test_the_bound_on_scikit_learn_is_the_newest_locked_release():
    root = Path(__file__).parents[2]
    locked = re.findall(r"scikit-learn==1\.(\d+)", (root / "requirements.lock").read_text())
    oldest, *_, newest = sorted(map(int, locked * 2))
    assert f'"scikit-learn>=1.{oldest},<1.{newest + 1}"' in (root / "pyproject.toml").read_text()


def test_refusal_names_the_trust_to_give(path):
    save_model(make_pipeline(PCA(), LGBMRegressor()), path)
    with pytest.raises(ChalklabError, match=r"add --trust lightgbm\.LGBMRegressor \("):
        load_model(path)
    for trusted in (LGBMRegressor, "lightgbm.sklearn.LGBMRegressor"):
        assert type(load_model(path, [trusted])[-1]) is LGBMRegressor


@pytest.mark.parametrize("function", [os.getcwd, np.load, sklearn.set_config, pd.read_csv])
def test_function_needs_trust_of_its_own_even_inside_a_trusted_class(function, path):
    save_model(LGBMRegressor(objective=function), path)
    with pytest.raises(ChalklabError, match=rf"--trust \S+\.{function.__name__} "):
        load_model(path, [LGBMRegressor])
    assert load_model(path, needs_trust(path)).objective is function


def test_table_in_place_of_a_step_needs_trust(path):
    save_model(preprocessing.FunctionTransformer(kw_args={"table": TABLE}), path)
    assert needs_trust(path) == ["pandas.DataFrame", "pandas.Series"]


def test_cache_folder_is_forgotten(path):
    save_model(make_pipeline(PCA()), path)
    rewrite(path, lambda manifest, _: manifest["model"]["attributes"].update(memory="cache"))
    assert load_model(path).memory is None


def test_vectorizer_that_opens_files_is_refused(path):
    with pytest.raises(ChalklabError, match="open the files"):
        save_model(TfidfVectorizer(input="filename"), path)


@pytest.mark.parametrize(
    ("model", "rows", "field", "value"),
    [
        (TREE, X, "left_child", 10**6),
        (TREE, X, "right_child", 0),  # a walk that never ends
        (TREE, X, "feature", 4),
        (BOOSTING, X, "feature", -1),
        (HISTOGRAMS, X, "left", 10**6),
        (BoostingClassifier(max_iter=2), X, "left", 10**6),
        (HISTOGRAMS, X, "feature_idx", 4),
        (HISTOGRAMS, X, "is_categorical", 1),
        (HISTOGRAMS, TABLE, "bitset_idx", 99),
        (KNN, X, "idx_end", 91),
        (KNN, X, "idx_start", -1),
    ],
)
def test_node_that_points_outside_is_refused(model, rows, field, value, path):
    def edit(_, arrays):
        next(array for array in arrays.values() if field in (array.dtype.names or ()))[field][0] = (
            value
        )

    save_model(fitted(model, rows), path)
    rewrite(path, edit)
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize(
    ("model", "attribute", "change"),
    [
        (svm.SVC(), "_n_support", lambda counts: counts + np.int32([-99, 99, 0])),
        (svm.SVC(), "_dual_coef_", lambda array: array[:1]),
        (svm.SVC(), "_intercept_", lambda array: array[:1]),
        (svm.SVR(), "support_vectors_", lambda array: array[:-1]),
        (KNN, "_y", lambda labels: labels + 1),
        (KMeans(2), "cluster_centers_", lambda array: array[:, :1]),
    ],
)
def test_array_that_does_not_fit_is_refused(model, attribute, change, path):
    def edit(manifest, arrays):
        member = found(manifest, attribute)["member"]
        arrays[member] = change(arrays[member])

    save_model(fitted(model), path)
    rewrite(path, edit)
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path)


def test_search_tree_that_lists_a_missing_row_is_refused(path):
    def edit(manifest, arrays):
        arrays[found(manifest, "_tree")["state"]["items"][1]["member"]][0] = 90

    save_model(fitted(KNN), path)
    rewrite(path, edit)
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path)


@pytest.mark.parametrize(
    ("model", "attributes"),
    [
        (TREE, {"n_features_in_": 1}),
        (TREE, {"_validate_X_predict": {"kind": "callable", "name": "numpy.asarray"}}),
        (GaussianNaiveBayes(), {"__array_interface__": None}),
        (HISTOGRAMS, {"_in_fit": True}),
        (STACK, {"stack_method_": ["tofile", "predict"]}),
    ],
)
def test_attribute_that_would_bypass_a_check_is_refused(model, attributes, path):
    save_model(fitted(model), path)
    rewrite(path, lambda manifest, _: manifest["model"]["attributes"].update(attributes))
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path)


def test_special_name_is_refused_as_a_key_of_a_bunch(path):
    save_model(fitted(STACK), path)
    rewrite(path, lambda manifest, _: found(manifest, "entries").update(keys=["a", "__array__"]))
    with pytest.raises(ChalklabError, match="damaged"):
        load_model(path)


def from_another_version(manifest, _):
    assert manifest["libraries"] == {"sklearn": sklearn.__version__}
    manifest["libraries"]["sklearn"] = "0.1"


def test_other_version_loads_quietly_if_the_answers_are_the_same(path):
    model = fitted(make_pipeline(preprocessing.StandardScaler(), BOOSTING))
    save_model(model, path)
    rewrite(path, from_another_version)
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(load_model(path).predict(X), model.predict(X))


def test_other_version_is_refused_if_the_answers_differ(path, monkeypatch):
    save_model(fitted(make_pipeline(preprocessing.StandardScaler(), GaussianNB())), path)
    rewrite(path, from_another_version)
    monkeypatch.setattr(preprocessing.StandardScaler, "transform", lambda self, rows: rows)
    with pytest.raises(ChalklabError, match=r"scikit-learn 0\.1 .*StandardScaler no longer"):
        load_model(path)


def test_other_version_warns_of_a_step_that_numbers_cannot_test(path):
    save_model(fitted(make_pipeline(TfidfVectorizer(), MultinomialNB()), TEXTS), path)
    rewrite(path, from_another_version)
    with pytest.warns(UserWarning, match=r"scikit-learn 0\.1 .*its TfidfVectorizer may answer"):
        load_model(path)


def test_format_1_says_that_it_records_no_version(path):
    def edit(manifest, _):
        del manifest["libraries"], manifest["probes"]
        manifest["version"], manifest["model"]["class"] = 1, "sklearn.GaussianNB"

    save_model(fitted(GaussianNB()), path)
    rewrite(path, edit)
    with pytest.warns(UserWarning, match="does not record"):
        assert type(load_model(path)) is GaussianNB


def test_categorical_splits_are_not_read_as_numeric_ones(path):
    def edit(manifest, arrays):
        arrays[found(manifest, "tree_")["arguments"][3]["member"]][0] = 3  # categories

    path.write_bytes((Path(__file__).parent / "stored/2/forest_1_10.chalk").read_bytes())
    rewrite(path, edit)
    if "categorical_features" in TREE.get_params():
        assert load_model(path)[0].tree_.__reduce__()[1][3][0] == 3
    else:
        with pytest.raises(ChalklabError, match=r"saved under scikit-learn 1\.10"):
            load_model(path)
