# @package _global_
# How many neighbours, and by which distance?
hydra:
  sweeper:
    params:
      experiment: classification_knn
      model.k: range(1, 11)
      model.p: 0.5, 1, 2, inf
