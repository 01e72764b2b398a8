# @package _global_
# One mislabelled flower redraws the nearest-neighbour regions.
defaults:
  - override /data: iris
  - override /model: knn

data:
  features: [petal length, petal width]
  positive: setosa
  extra_rows:
    - {petal length: 3.9, petal width: 1.7, species: setosa}

variants:
  clean:
    data: {extra_rows: []}
  species:  # a task hard enough for the choice of k to matter
    data: {extra_rows: [], positive: null}
