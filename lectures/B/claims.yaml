source: A Polish lecture notebook on logistic and multi-class regression. It prints no values.

# The settings under which the lecture worked, by run. The erratum is worked out under these.
settings:
  iris_softmax: &separate
    data.source.builtin: iris
    data.kind: numbers
    data.target: species
    data.positive: null
    data.features: null
    data.skip_rows: 0
    data.extra_rows: []
    data.holdout: 50
    data.shuffle: false
    model._target_: chalklab.models.LogisticRegression
    model.degree: 1
    model.l2: 0
    model.multi_class: one_vs_rest
    model.combine: softmax
    model.solver: batch
    model.start: uniform
    model.step: 0.1
    model.tol: 1.0e-4
    model.max_updates: null
  iris_softmax.corrected:
    <<: *separate
    model.l2: 0.1
    model.multi_class: multinomial
    model.solver: newton
    model.start: zeros
    model.tol: null
  iris_sgd: {}
  iris_least_squares: {}
