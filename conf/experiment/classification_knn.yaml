# @package _global_
# k-NN on twenty points.
defaults:
  - override /data: classification
  - override /model: knn

data:
  skip_rows: 1  # erratum 2: the lecture reads the first row as a header

variants:
  corrected:
    data: {skip_rows: 0}
