_target_: chalklab.models.LinearModel
degree: 1
fit_intercept: true
sine: null  # a frequency: 100 adds the term sin(100x)
sigma: null  # the known noise level; null estimates it
l2: 0.0
