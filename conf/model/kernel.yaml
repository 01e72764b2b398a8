_target_: chalklab.models.KernelSmoother
bandwidth: null  # null chooses it by leave-one-out

compare:
  title: the kernel smoother
  order: 31
  sample: 2000
  suits: [{max_features: 3}]
