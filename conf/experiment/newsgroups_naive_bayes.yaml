# @package _global_
# Naive Bayes as one would use it, with the settings chosen on the training posts (docs/text.md).
defaults:
  - override /data: newsgroups
  - override /model: text_naive_bayes

model:
  variant: complement

variants:
  stripped:
    text: {strip: true}
  lecture:  # the lecture's formula, which has no smoothing
    text: &words {tokens: lecture, weighting: presence, strip: false, min_documents: 1, max_words: null}
    model: {variant: presence, alpha: 0}
  corrected:  # on the training posts, a small α does far better here than Laplace's 1
    text: *words
    model: &smoothed {variant: presence, alpha: 0.001}
  corrected_stripped:
    text: {<<: *words, strip: true}
    model: *smoothed
