# @package _global_
# Setosa against the rest, by the lecture's batch descent.
defaults:
  - override /data: iris
  - override /model: logistic

data:
  features: [petal width, petal length]  # the lecture's order, which fixes the order of θ
  positive: setosa
model:
  solver: batch

variants:
  corrected:  # erratum 4: separable classes have a finite optimum only under a penalty
    model: {solver: newton, l2: 1.0}
