_target_: chalklab.models.boosting.BoostingClassifier  # scikit-learn's, for rare classes too
_input_: native
early_stopping: true

compare:
  title: boosting
  order: 40
  default: false
  readable: false
  suits:
    - {only_text: false, max_features: 2000, max_classes: 30}
