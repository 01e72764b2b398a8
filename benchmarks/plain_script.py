"""The peer of `interfaces`: each command's job as a plain pandas and scikit-learn script.

Usage: python -P plain_script.py JOB ARGUMENTS. Each job imports only what it needs.
"""

import json
import sys
from pathlib import Path

import joblib
import pandas as pd


def read(path):
    return pd.read_csv(path, engine="pyarrow")


def compare(path, boosting):
    from plain_protocol import their_protocol

    return their_protocol(read(path), bool(boosting))


def model_named(name):
    from sklearn import impute, linear_model, naive_bayes, neighbors, pipeline, preprocessing

    model = {
        "naive_bayes": naive_bayes.GaussianNB(),
        "logistic": linear_model.LogisticRegression(C=float("inf")),
        "least_squares": linear_model.RidgeClassifier(alpha=0),
        "knn": neighbors.KNeighborsClassifier(),
    }[name]
    return pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler(), model)


def train(path, name, folds=0):
    """Fit to three quarters of the rows, score on both parts and any folds, and save the model."""
    from sklearn.model_selection import cross_val_score, train_test_split

    X = read(path)
    y = X.pop("y")
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = model_named(name).fit(X, y)
    scores = {"train": model.score(X, y), "test": model.score(X_test, y_test)}
    if folds:
        scores["validation"] = cross_val_score(model, X, y, cv=folds).mean()
    joblib.dump(model, f"{name}.joblib")
    return scores


def run(path, name):
    return train(path, name, folds=5)


def with_days(table):
    """Turn the column of dates, if there is one, into numbers."""
    if "since" in table:
        table["since"] = (pd.to_datetime(table["since"]) - pd.Timestamp(0)).dt.days
    return table


def fit(path, name):
    """Fit logistic regression. As the peer of `additive` it gets a spline of each number."""
    from sklearn import compose, impute, linear_model, pipeline, preprocessing

    X = with_days(read(path)).drop(columns="id", errors="ignore")
    y, words = X.pop("y"), X.select_dtypes(exclude="number").columns.tolist()
    model = model_named("logistic")
    if words:
        shape = (
            preprocessing.SplineTransformer if name == "additive" else preprocessing.StandardScaler
        )
        numbers = pipeline.make_pipeline(impute.SimpleImputer(), shape())
        categories = preprocessing.OneHotEncoder(handle_unknown="ignore")
        columns = compose.make_column_transformer((categories, words), remainder=numbers)
        model = pipeline.make_pipeline(columns, linear_model.LogisticRegression(max_iter=1000))
    joblib.dump(model.fit(X, y), f"{name}.joblib")


def predict(name, path, out):
    model, table = joblib.load(f"{name}.joblib"), with_days(read(path))
    shares = model.predict_proba(table[model.feature_names_in_])
    answers = pd.DataFrame(shares, columns=model.classes_).add_prefix("probability_")
    answers.insert(0, "prediction", model.classes_[shares.argmax(axis=1)])
    if "id" in table:
        answers.insert(0, "id", table["id"])
    answers.to_csv(out, index=False)


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parent))
    job = {each.__name__: each for each in (compare, run, train, fit, predict)}[sys.argv[1]]
    Path("scores.json").write_text(json.dumps(job(*sys.argv[2:])), "utf-8")
