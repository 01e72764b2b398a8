# @package _global_
# The lecture's versicolor example.
defaults:
  - override /data: iris
  - override /model: naive_bayes

data:
  features: [petal length, petal width]
  positive: setosa  # erratum 1: the lecture fits the previous example's labels again

variants:
  corrected:
    data: {positive: versicolor}
