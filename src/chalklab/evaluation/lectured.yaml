# The run behind each published value, and the settings under which the lecture printed it.
# If one of those has been changed, the value is not checked.

- run: setosa_naive_bayes
  claims: [setosa.counts, setosa.priors, setosa.means, setosa.stds, setosa.densities, setosa.predictions]
  settings:
    <<: &setosa
      <<: &whole {data.skip_rows: 0, data.extra_rows: [], data.holdout: 0}
      data.source.builtin: iris
      data.kind: numbers
      data.target: species
      data.positive: setosa
    data.features: [petal length, petal width]
    model._target_: chalklab.models.GaussianNaiveBayes

- run: setosa_logistic
  claims: [setosa.theta]
  settings: &setosa_descent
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

- run: versicolor_logistic
  claims: [versicolor.theta]
  settings:
    <<: *setosa_descent
    data.positive: versicolor
    model.step: 0.05
    model.tol: 0
    model.max_updates: 7521

- run: nasty_naive_bayes
  claims: [nasty.counts, nasty.priors, nasty.means, nasty.stds]
  settings:
    <<: &nasty
      <<: &all_columns {<<: *whole, data.kind: numbers, data.features: null, data.positive: null}
      data.source.builtin: bayes_nasty
      data.target: class
      data.skip_rows: 1
    model._target_: chalklab.models.GaussianNaiveBayes

- run: nasty_logistic
  claims: [nasty.theta]
  settings: {<<: [*nasty, *descent], model.step: 0.05}

- run: kleister_mentions
  claims:
    - kleister.train_size
    - kleister.train_has_none
    - kleister.classes
    - kleister.counts
    - kleister.majority
    - kleister.baseline_accuracy
  settings:
    <<: &corpus {data.skip_rows: 0, data.extra_rows: [], data.positive: null}
    data.source.builtin: kleister
    data.source.label_key: jurisdiction

- run: newsgroups_naive_bayes.lecture
  claims: [newsgroups.guns_documents, newsgroups.prior]
  settings: &posts
    <<: *corpus
    data.source.builtin: newsgroups
    model._target_: chalklab.models.TextNaiveBayes

- run: newsgroups_naive_bayes.lecture
  claims: [newsgroups.tokens]
  settings: &tokens {<<: *posts, data.source.encoding: null, text.tokens: lecture, text.strip: false}

- run: newsgroups_naive_bayes.lecture
  claims: [newsgroups.guns_with_gun]
  settings: &presence
    <<: *tokens
    text.min_documents: 1
    text.max_words: null
    model.variant: presence

- run: newsgroups_naive_bayes.lecture
  claims:
    - newsgroups.likelihood
    - newsgroups.evidence
    - newsgroups.posterior
    - newsgroups.gun_table
    - newsgroups.god_table
  settings: {<<: *presence, model.alpha: 0}

- run: sine_linear
  claims: [sine.full_parameters, sine.full_rss, sine.full_correlations]
  settings: &sine_full
    <<: *all_columns
    data.source.builtin: sine
    data.target: "y"
    model._target_: chalklab.models.LinearModel
    model.l2: 0
    model.fit_intercept: true
    model.degree: 1
    model.sine: 100

- run: sine_linear
  claims: [sine.full_errors]
  settings: {<<: *sine_full, model.sigma: 1}

- run: sine_linear.line
  claims: [sine.line_parameters, sine.line_rss]
  settings: &sine_line {<<: *sine_full, model.sine: null}

- run: sine_linear.line
  claims: [sine.line_errors]
  settings: {<<: *sine_line, model.sigma: 1}

- run: sine_linear.constant
  claims: [sine.constant_parameter, sine.constant_rss]
  settings: &sine_constant {<<: *sine_line, model.degree: 0}

- run: sine_linear.constant
  claims: [sine.constant_error]
  settings: {<<: *sine_constant, model.sigma: 1}
