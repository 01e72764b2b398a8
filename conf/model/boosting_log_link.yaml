_target_: chalklab.models.boosting.LogLinkBoosting
_input_: native
loss: auto  # the one that suits the target; or poisson, gamma, tweedie
learning_rate: 0.1
max_iter: 300
max_leaf_nodes: 8

compare:
  name: boosting
  title: boosting
  order: 40
  readable: false
  blend: true
  suits:
    - {only_text: false, max_features: 1000, metric: deviance}
