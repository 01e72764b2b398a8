_target_: chalklab.models.KNNClassifier
k: 5
distance: minkowski  # or hamming
p: 2  # any number above 0, or inf
ties: nearest  # or prior, random
