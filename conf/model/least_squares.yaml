_target_: chalklab.models.LeastSquaresClassifier
l2: 0.0

compare:
  title: least squares
  order: 22
  input: sparse
  grid: {l2: [1.0, 10.0, 0.1, 100.0, 0.01, 1000.0, 10000.0]}
  balance: true  # its scores estimate probabilities
  suits:
    # Rows of TF-IDF have length 1, so their penalties are smaller.
    - {only_text: true, grid: {l2: [0.3, 0.03, 3.0]}}
    - {has_text: true, grid: {l2: [0.3, 0.03, 3.0, 30.0]}}
    - {has_text: false}
