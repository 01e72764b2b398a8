_target_: chalklab.models.AdditiveRegressor
_input_: typed
max_pairs: 16
log_target: auto  # or true, false

compare:
  name: additive
  title: the additive model
  order: 25
  suits:
    - {only_text: false, max_features: 1000}
