_target_: chalklab.models.LinearModel
degree: 1
fit_intercept: true
sine: null  # a frequency: 100 adds the term sin(100x)
sigma: null  # the known noise level; null estimates it
l2: 0.0

compare:
  title: linear regression
  order: 20
  input: sparse
  grid: {l2: [1.0, 10.0, 0.1, 100.0, 0.01, 1000.0, 10000.0, 1.0e-6]}
  suits:
    # Rows of TF-IDF have length 1, so their penalties are smaller.
    - {only_text: true, grid: {l2: [0.3, 0.03, 3.0]}}
    - {has_text: true, grid: {l2: [0.3, 0.03, 3.0, 30.0]}}
    - {has_text: false}
