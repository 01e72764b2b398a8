_target_: chalklab.models.SplineSmoother
penalty: null  # null chooses it by leave-one-out

compare:
  title: the smoothing spline
  order: 32
  sample: 50000
  suits: [{max_features: 1}]
