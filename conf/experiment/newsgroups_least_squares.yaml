# @package _global_
# The model that cross-validation on the training posts ranks first (docs/text.md).
defaults:
  - override /data: newsgroups
  - override /model: least_squares

variants:
  stripped:
    text: {strip: true}
    model: {l2: 1.0}
