_target_: chalklab.models.KNNClassifier
k: 5
distance: minkowski  # or hamming
p: 2  # any number above 0, or inf
ties: nearest  # or prior, random

compare:
  title: k-NN
  order: 30
  grid: {k: [9, 15, 5, 25, 3, 41, 1, 65]}
  suits:
    - {max_features: 5, sample: 200000}  # a tree finds neighbours quickly
    - {only_text: false, sample: 10000}
