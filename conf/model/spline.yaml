_target_: chalklab.models.SplineSmoother
penalty: null  # null chooses it by leave-one-out
