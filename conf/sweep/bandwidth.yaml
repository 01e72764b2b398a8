# @package _global_
# How wide should a kernel be? Too narrow follows the noise, and too wide flattens the trend.
hydra:
  sweeper:
    params:
      data: iris
      data.features: "['petal length']"
      data.target: "'sepal length'"
      model: kernel
      model.bandwidth: 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6
