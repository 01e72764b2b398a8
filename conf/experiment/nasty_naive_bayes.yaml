# @package _global_
# Classes that differ in neither mean nor spread.
defaults:
  - override /data: bayes_nasty
  - override /model: naive_bayes

data:
  skip_rows: 1  # erratum 2: the lecture reads the first row as a header

variants:
  corrected:
    data: {skip_rows: 0}
