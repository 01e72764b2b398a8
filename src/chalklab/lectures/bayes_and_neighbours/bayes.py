"""What naive Bayes estimates."""

import numpy as np

from chalklab.lectures.item import Item
from chalklab.models import GaussianNaiveBayes


def _estimates(item: Item, topic: str) -> GaussianNaiveBayes:
    model = item.run(f"{topic}_naive_bayes", GaussianNaiveBayes).estimator
    item.claim(f"{topic}.counts", model.class_counts_)
    item.claim(f"{topic}.priors", model.priors_)
    item.claim(f"{topic}.means", model.means_)
    item.claim(f"{topic}.stds", model.stds_)
    return model


def setosa_estimates(item: Item) -> None:
    model = _estimates(item, "setosa")
    densities = np.exp(model.log_densities([[1, 1], [1.5, 5.6], [0.4, 2.4]]))
    item.claim("setosa.densities", densities[:, 0])
    item.claim("setosa.predictions", model.predict_proba([[2, 0.5], [2.5, 1]]).argmax(axis=1))


def nasty_estimates(item: Item) -> None:
    _estimates(item, "nasty")
