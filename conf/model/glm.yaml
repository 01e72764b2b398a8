_target_: chalklab.models.GeneralisedLinearModel
loss: auto  # the one that suits the target; or poisson, gamma, tweedie
l2: 0.0

compare:
  title: the generalised linear model
  order: 19
  input: sparse
  grid: {l2: [1.0, 20.0, 400.0, 8000.0]}
  suits:
    # Rows of TF-IDF have length 1, so their penalties are smaller.
    - {metric: deviance, has_text: true, grid: {l2: [0.3, 0.03, 3.0, 30.0]}}
    - {metric: deviance}
