# @package _global_
# How much smoothing does naive Bayes need?
hydra:
  sweeper:
    params:
      experiment: newsgroups_naive_bayes
      model.alpha: 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3
