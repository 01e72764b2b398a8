# @package _global_
# Ball games against other sports: a challenge whose labels the text never names.
defaults:
  - override /data: sport
  - override /model: text_naive_bayes

text:
  weighting: counts
