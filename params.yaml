# The settings that you are most likely to vary. Edit them here, or try one out with
#   dvc exp run -S classification_knn.model.k=5
# Any experiment can have a section, with any key that its file in conf/experiment/ leaves unset.

seed: 0

setosa_logistic:
  model: {degree: 2, step: 0.1}
versicolor_logistic:
  model: {degree: 2, step: 0.05}
nasty_logistic:
  model: {degree: 2, step: 0.05}
outlier_knn:
  model: {k: 1, p: 2}
classification_knn:
  model: {k: 3, p: 2}

iris_sgd:
  model: {step: 0.001, batch_size: 10}
iris_softmax:
  model: {step: 0.1}

newsgroups_naive_bayes:
  model: {alpha: 0.3}
newsgroups_least_squares:
  model: {l2: 0.3}

sine_linear:
  model: {degree: 1, sigma: 1.0}
quartic_polynomial:
  model: {degree: 4}
