_target_: chalklab.models.AdditiveClassifier
_input_: typed
max_pairs: 16

compare:
  title: the additive model
  order: 25
  preferred: true
  blend: true
  suits:
    - {only_text: false, max_features: 1000, max_classes: 30}
