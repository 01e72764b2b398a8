_target_: chalklab.models.LeastSquaresClassifier
l2: 0.0
