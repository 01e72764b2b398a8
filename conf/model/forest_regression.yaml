_target_: chalklab.models.ForestRegressor
_input_: native
n_trees: null  # null grows 12 to 50, by the table's size
max_features: 0.7
min_leaf: 1

compare:
  name: forest
  title: the forest
  order: 41
  readable: false
  blend: true
  sample: 20000
  suits:  # it predicts means, so not absolute_error
    - {only_text: false, max_features: 1000, losses: [squared_error, gamma]}
    - {only_text: false, max_features: 1000, losses: [poisson, tweedie], grid: {min_leaf: [8]}}
