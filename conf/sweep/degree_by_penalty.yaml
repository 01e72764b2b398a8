# @package _global_
# Does a penalty make up for too high a degree?
hydra:
  sweeper:
    params:
      experiment: nasty_logistic
      variant: corrected
      model.degree: range(1, 7)
      model.l2: 0.001, 0.01, 0.1, 1, 10
