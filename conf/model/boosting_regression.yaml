_target_: chalklab.models.boosting.BoostingRegressor  # scikit-learn's, for row counts too
_input_: native

compare:
  name: boosting
  title: boosting
  order: 40
  readable: false
  blend: true
  suits:
    - {only_text: false, max_features: 1000, losses: [squared_error]}
    - {only_text: false, max_features: 1000, metric: mae, grid: {loss: [absolute_error]}}
