_target_: chalklab.models.KNNRegressor
k: 5
distance: minkowski  # or hamming
p: 2  # any number above 0, or inf
