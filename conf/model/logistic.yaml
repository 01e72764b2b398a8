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
