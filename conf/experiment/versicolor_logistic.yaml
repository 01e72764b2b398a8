# @package _global_
# Versicolor against the rest, by the lecture's batch descent.
defaults:
  - override /data: iris
  - override /model: logistic

data:
  features: [petal width, petal length]
  positive: versicolor
model:
  solver: batch
  # Erratum 3: the descent oscillates, and the lecture's stop rule fired here by accident.
  tol: 0
  max_updates: 7521

variants:
  corrected:
    model: {solver: newton, tol: null, max_updates: null}
