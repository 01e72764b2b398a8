_target_: chalklab.models.LinearModel
degree: 2
l2: 1.0

compare:
  title: polynomial regression
  order: 21
  grid: {l2: [1.0, 30.0, 0.03, 1000.0, 1.0e-6]}
  sample: 50000
  suits:  # up to 250 terms
    - {max_features: 2, grid: {degree: [2, 3, 4, 5]}}
    - {max_features: 9, grid: {degree: [2, 3]}}
    - {max_features: 20, grid: {degree: [2]}}
