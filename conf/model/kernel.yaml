_target_: chalklab.models.KernelSmoother
bandwidth: null  # null chooses it by leave-one-out
