source: Lecture 9 of the Polish course “Uczenie maszynowe”.

# The settings under which the lecture worked, by run. If one is changed, the claims on that run are
# not checked, and an erratum is worked out under these all the same.
settings:
  setosa_naive_bayes: &setosa_bayes
    <<: &setosa
      <<: &rows {data.kind: numbers, data.skip_rows: 0, data.extra_rows: [], data.holdout: 0}
      data.source.builtin: iris
      data.target: species
      data.positive: setosa
      data.features: [petal length, petal width]
    model._target_: chalklab.models.GaussianNaiveBayes
  versicolor_naive_bayes: *setosa_bayes
  versicolor_naive_bayes.corrected: {<<: *setosa_bayes, data.positive: versicolor}

  setosa_logistic: &setosa_descent
    <<:
      - *setosa
      - &descent
        model._target_: chalklab.models.LogisticRegression
        model.degree: 2
        model.l2: 0
        model.solver: batch
        model.start: zeros
        model.tol: null
        model.max_updates: null
    data.features: [petal width, petal length]
    model.step: 0.1
  setosa_logistic.corrected: {<<: *setosa_descent, model.solver: newton, model.l2: 1.0}
  versicolor_logistic:
    <<: *setosa_descent
    data.positive: versicolor
    model.step: 0.05
    model.tol: 0
    model.max_updates: 7521
  versicolor_logistic.corrected:
    {<<: *setosa_descent, data.positive: versicolor, model.step: 0.05, model.solver: newton}

  nasty_naive_bayes: &nasty_bayes
    <<: &nasty
      <<: *rows
      data.source.builtin: bayes_nasty
      data.target: class
      data.positive: null
      data.features: null
      data.skip_rows: 1
    model._target_: chalklab.models.GaussianNaiveBayes
  nasty_naive_bayes.corrected: {<<: *nasty_bayes, data.skip_rows: 0}
  nasty_logistic: &nasty_descent {<<: [*nasty, *descent], model.step: 0.05}
  nasty_logistic.corrected: {<<: *nasty_descent, data.skip_rows: 0, model.solver: newton}

  outlier_knn.clean:
    <<:
      - *setosa
      - &knn
        model._target_: chalklab.models.KNNClassifier
        model.k: 1
        model.distance: minkowski
        model.p: 2
  classification_knn: &points {<<: [*nasty, *knn], data.source.builtin: classification, model.k: 3}
  classification_knn.corrected: {<<: *points, data.skip_rows: 0}
  outlier_knn: {}
  outlier_knn.species: {}

claims:
  setosa.counts:
    what: rows in class 0 (other) and class 1 (setosa)
    value: [100, 50]
    run: setosa_naive_bayes
  setosa.priors:
    what: class priors
    value: [0.6666666666666666, 0.3333333333333333]
    abs_tol: 1e-12
    run: setosa_naive_bayes
  setosa.means:
    what: 'per class: mean petal length, petal width'
    value: [[4.906, 1.676], [1.464, 0.244]]
    abs_tol: 1e-8
    run: setosa_naive_bayes
  setosa.stds:
    what: 'per class: standard deviation (divisor n)'
    value: [[0.8214402, 0.42263933], [0.17176728, 0.10613199]]
    abs_tol: 1e-8
    run: setosa_naive_bayes
  setosa.densities:
    what: class-0 density at (1, 1), (1.5, 5.6), (0.4, 2.4)
    value: [1.57003335e-6, 1.61965173e-23, 3.09005273e-8]
    rel_tol: 1e-8
    run: setosa_naive_bayes
  setosa.predictions:
    what: naive Bayes class of (2.0, 0.5) and (2.5, 1.0)
    value: [1, 0]
    run: setosa_naive_bayes
  setosa.theta:
    what: quadratic logistic regression by gradient descent, step 0.1
    value: [4.01960795, 3.89499137, 0.18747599, -1.3524039, -2.00123783, -0.87625505]
    abs_tol: 1e-8
    run: setosa_logistic
  versicolor.theta:
    what: the same with step 0.05, after exactly 7,521 updates (erratum 3)
    value: [-10.68893855, 5.52671372, 5.83188857, -0.60754604, -0.46068339, -2.83369636]
    abs_tol: 0.02
    stable_decimals: 1
    run: versicolor_logistic
  nasty.counts:
    what: rows per class, first row left out (erratum 2)
    value: [69, 30]
    run: nasty_naive_bayes
  nasty.priors:
    what: class priors
    value: [0.696969696969697, 0.30303030303030304]
    abs_tol: 1e-12
    run: nasty_naive_bayes
  nasty.means:
    what: 'per class: mean of x1, x2'
    value: [[0.03949835, 0.02825019], [0.09929617, 0.06206227]]
    abs_tol: 1e-8
    run: nasty_naive_bayes
  nasty.stds:
    what: 'per class: standard deviation (divisor n)'
    value: [[0.52318432, 0.60106092], [0.61370281, 0.6081128]]
    abs_tol: 1e-8
    run: nasty_naive_bayes
  nasty.theta:
    what: quadratic logistic regression, step 0.05, 100,001 updates
    value: [-0.31582268, 0.43496774, -0.21840373, -7.88802319, 22.73897346, -4.43682364]
    abs_tol: 1e-8
    run: nasty_logistic
