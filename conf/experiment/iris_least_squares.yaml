# @package _global_
# Least squares on the indicator matrix.
defaults:
  - override /data: iris
  - override /model: least_squares

data: {holdout: 50, shuffle: false}
