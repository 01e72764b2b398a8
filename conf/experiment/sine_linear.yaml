# @package _global_
# A faint sine in loud noise, fitted on three nested bases.
defaults:
  - override /data: sine
  - override /model: linear

model:
  sine: 100

variants:
  line:
    model: {degree: 1, sine: null}
  constant:
    model: {degree: 0, sine: null, fit_intercept: true}
  estimated:
    model: {sigma: null}
