_target_: chalklab.models.AdditiveRegressor
_input_: typed
max_pairs: 16
log_target: auto  # or true, false
loss: squared_error  # or absolute_error, to predict the median

compare:
  name: additive
  title: the additive model
  order: 25
  preferred: true
  suits:
    - {only_text: false, max_features: 1000, metric: mae, grid: {loss: [absolute_error]}}
    - {only_text: false, max_features: 1000}
