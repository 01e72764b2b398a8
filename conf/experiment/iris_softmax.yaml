# @package _global_
# The lecture's "maximum entropy" classifier.
defaults:
  - override /data: iris
  - override /model: logistic

data: {holdout: 50, shuffle: false}
model:
  # Erratum 8: three separate models, whose scores are merely passed through softmax.
  multi_class: one_vs_rest
  combine: softmax
  solver: batch
  start: uniform
  tol: 1.0e-4

variants:
  corrected:  # setosa is separable, so the multinomial model needs a penalty
    model: {multi_class: multinomial, solver: newton, start: zeros, tol: null, l2: 0.1}
