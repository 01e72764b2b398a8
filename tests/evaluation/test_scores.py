import numpy as np
import pytest
from sklearn import metrics

from chalklab.evaluation.metrics import confusion, score


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn_on_the_labels_themselves(seed):
    rng = np.random.default_rng(seed)
    classes = np.array(["EU", "NA", "None"])
    truth, chances = rng.choice(classes, 60), rng.dirichlet(np.ones(3), 60)
    predicted = classes[chances.argmax(axis=1)]
    assert score(truth, predicted, chances, classes) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "precision": metrics.precision_score(truth, predicted, average="macro"),
            "recall": metrics.recall_score(truth, predicted, average="macro"),
            "f1": metrics.f1_score(truth, predicted, average="macro"),
            "log_loss": metrics.log_loss(truth, chances),
        }
    )


def test_a_class_that_training_lacked_gives_finite_scores():
    found = score(["a", "b", "c"], ["b", "b", "c"], [[1, 0], [1, 0], [0, 1]], ["b", "c"])
    assert np.isfinite(list(found.values())).all()
    assert found["log_loss"] == pytest.approx(-np.log(np.finfo(float).eps) / 3)


def test_the_confusion_matrix_has_a_row_per_true_class():
    assert confusion(np.array(["a", "b"]), np.array([0, 0, 1]), np.array([1, 1, 1])) == {
        "labels": ["a", "b"],
        "counts": [[0, 2], [0, 1]],
    }
