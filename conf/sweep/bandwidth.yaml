# @package _global_
# How wide should a kernel be?
hydra:
  sweeper:
    params:
      data: quartic
      model: kernel
      model.bandwidth: 0.05, 0.1, 0.2, 0.4, 0.8, 1.6
