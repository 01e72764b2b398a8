# What `dvc repro` builds. DVC reads this file to wire its stages together.

title: Classical machine learning, rerun and checked

# Of the pages' own words and numbers: a file in conf/language/.
language: en

# Files in conf/data/.
datasets:
  - iris
  - bayes_nasty
  - classification
  - kleister
  - sport
  - newsgroups
  - sine
  - quartic

# Experiments are evaluated a chapter at a time. One with a folder in lectures/ is a lecture.
chapters:
  - A
  - lab-A
  - B
  - lab-B
  - C
  - lab-C
  - D
  - lab-D

# Files in conf/experiment/.
experiments:
  setosa_naive_bayes: {chapter: A, dataset: iris}
  setosa_logistic: {chapter: A, dataset: iris}
  versicolor_naive_bayes: {chapter: A, dataset: iris}
  versicolor_logistic: {chapter: A, dataset: iris}
  nasty_naive_bayes: {chapter: A, dataset: bayes_nasty}
  nasty_logistic: {chapter: A, dataset: bayes_nasty}
  outlier_knn: {chapter: A, dataset: iris}
  classification_knn: {chapter: A, dataset: classification}

  iris_sgd: {chapter: B, dataset: iris}
  iris_softmax: {chapter: B, dataset: iris}
  iris_least_squares: {chapter: B, dataset: iris}

  kleister_mentions: {chapter: C, dataset: kleister}
  sport_naive_bayes: {chapter: C, dataset: sport}
  newsgroups_naive_bayes: {chapter: C, dataset: newsgroups}
  newsgroups_least_squares: {chapter: C, dataset: newsgroups}

  sine_linear: {chapter: D, dataset: sine}
  quartic_polynomial: {chapter: D, dataset: quartic}

# Datasets to put through every suitable model, as `chalklab compare` does.
comparisons: []
