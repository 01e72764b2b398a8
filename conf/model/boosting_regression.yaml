_target_: sklearn.ensemble.HistGradientBoostingRegressor
_input_: native

compare:
  name: boosting
  title: boosting
  order: 40
  readable: false
  suits:
    - {only_text: false, max_features: 1000, metric: mae, grid: {loss: [absolute_error]}}
    - {only_text: false, max_features: 1000}
