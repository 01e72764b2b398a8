_target_: chalklab.models.LogisticRegression
degree: 2
l2: 1.0

compare:
  title: polynomial logistic regression
  order: 21
  grid: {degree: [2], l2: [1.0, 30.0, 0.03, 1000.0]}
  sample: 50000
  suits:  # up to about 750 weights
    - {max_features: 9, max_classes: 3, grid: {degree: [2, 3]}}
    - {max_features: 5, max_classes: 13, grid: {degree: [2, 3]}}
    - {max_features: 20, max_classes: 3}
    - {max_features: 14, max_classes: 6}
    - {max_features: 9, max_classes: 13}
    - {max_features: 4, max_classes: 50}
