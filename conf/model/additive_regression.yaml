_target_: chalklab.models.AdditiveRegressor
_input_: typed
max_pairs: 16
log_target: auto  # or true, false
loss: auto  # the one that suits the target; or squared_error, poisson, gamma, tweedie, absolute_error

compare:
  name: additive
  title: the additive model
  order: 25
  preferred: true
  blend: true
  suits:
    - {only_text: false, max_features: 1000}
