# Later entries win: data and model files, then the experiment, then params.yaml.
defaults:
  - data: null
  - model: null
  - _self_
  - experiment: custom
  - sweep: null
  - override hydra/sweeper: chalklab
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

# How a corpus becomes numbers.
text:
  tokens: words  # or lecture
  weighting: tfidf  # or counts, presence
  strip: false  # remove headers, quotes and signatures
  min_documents: 1
  max_words: null

# For `chalklab run` only.
variant: null  # one of the experiment's `variants`
validation:
  folds: null  # cut from the training rows; null is the comparison's, or 5
  metric: null  # what a sweep is ranked on; null is the comparison's, or balanced_accuracy or rmse

hydra:
  mode: MULTIRUN
  output_subdir: null
  job: {name: chalklab}
  help: {app_name: chalklab run}
