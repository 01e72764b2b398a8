# @package _global_
# Setosa against the rest, by petal size.
defaults:
  - override /data: iris
  - override /model: naive_bayes

data:
  features: [petal length, petal width]
  positive: setosa
