# @package _global_
# A product term finds the band that naive Bayes cannot.
defaults:
  - override /data: bayes_nasty
  - override /model: logistic

data:
  skip_rows: 1  # erratum 2: the lecture reads the first row as a header
model:
  solver: batch  # erratum 4: it reaches its cap unconverged

variants:
  corrected:
    data: {skip_rows: 0}
    model: {solver: newton}
