# @package _global_
# Twenty points on a quartic. Lecture D refits this model at each degree from 1 to 9.
defaults:
  - override /data: quartic
  - override /model: linear

model:
  sigma: 1.0
