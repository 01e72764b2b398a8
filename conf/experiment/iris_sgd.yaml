# @package _global_
# Each species against the rest, by mini-batch descent in file order.
defaults:
  - override /data: iris
  - override /model: logistic

data: {holdout: 50, shuffle: false}
model:
  multi_class: one_vs_rest
  solver: sgd
  shuffle: false
  tol: 0
  max_updates: 10000
