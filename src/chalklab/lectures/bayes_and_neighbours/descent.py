"""Logistic regression by gradient descent."""

from chalklab.lectures.item import Item
from chalklab.models import LogisticRegression


def coefficients(item: Item) -> None:
    for topic in "setosa", "versicolor", "nasty":
        run = item.run(f"{topic}_logistic", LogisticRegression)
        item.claim(f"{topic}.theta", run.estimator.theta_[0])
