# @package _global_
# Would more rows help? Each point trains on a share of the rows, and all score the same ones.
# Add `experiment=NAME`, or `data=NAME model=NAME`, to ask that of another.
hydra:
  sweeper:
    params:
      data: iris
      model: naive_bayes
      data.train_rows: 0.1, 0.2, 0.35, 0.5, 0.75, 1.0
