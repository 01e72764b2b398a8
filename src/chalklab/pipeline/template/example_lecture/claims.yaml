source: The documentation of scikit-learn 1.9.

# The settings under which the source worked. If one is changed, the run's claims are not checked.
settings:
  $run: {model: least_squares, model.l2: 1.0, data.features: null, data.holdout: 0}

claims:
  # `item.claim` in results.py gives our value for this one.
  $name.counts:
    what: tumours by diagnosis
    where: the description of load_breast_cancer
    value: {malignant: 212, benign: 357}

  # A claim on a run's score needs no Python.
  $name.accuracy:
    what: training accuracy of least squares
    where: the example of RidgeClassifier
    value: 0.9595
    abs_tol: 1e-4  # the source cuts its digits off, and does not round them
    run: $run
    score: train.accuracy
