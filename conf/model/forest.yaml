_target_: chalklab.models.ForestClassifier
_input_: native
n_trees: null  # null grows 12 to 50, by the table's size
max_features: 0.7
min_leaf: 1

compare:
  title: the forest
  order: 41
  readable: false
  blend: true
  sample: 20000
  suits:
    - {only_text: false, max_features: 1000, max_classes: 30}
