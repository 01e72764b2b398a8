# @package _global_
# How do the step and the batch size of SGD trade off?
hydra:
  sweeper:
    params:
      experiment: iris_sgd
      model.step: 0.0001, 0.001, 0.01, 0.1
      model.batch_size: 1, 10, 50
