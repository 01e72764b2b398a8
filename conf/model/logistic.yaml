_target_: chalklab.models.LogisticRegression
l2: 0.0  # the lecture's λ
degree: 1
multi_class: multinomial  # or one_vs_rest
combine: normalise  # how one-against-rest scores become probabilities; or softmax
solver: newton  # or batch, sgd
step: 0.1
batch_size: 10
shuffle: true
start: zeros  # or uniform
tol: null  # null is the solver's own; 0 runs exactly max_updates
max_updates: null

compare:
  title: logistic regression
  order: 20
  input: sparse
  grid: {l2: [1.0, 10.0, 0.1, 100.0, 0.01, 1000.0, 10000.0]}  # the first wins a tie
  suits:
    # Rows of TF-IDF have length 1, so their penalties are smaller.
    - {only_text: true, grid: {l2: [0.3, 0.03, 3.0]}}
    - {has_text: true, grid: {l2: [0.3, 0.03, 3.0, 30.0]}}
    - {has_text: false}
