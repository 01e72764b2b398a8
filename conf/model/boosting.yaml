_target_: chalklab.models.boosting.BoostingClassifier  # scikit-learn's, for rare classes too
_input_: native
early_stopping: true

compare:
  title: boosting
  order: 40
  readable: false
  blend: true
  suits:
    - {only_text: false, max_features: 1000, max_classes: 30}
