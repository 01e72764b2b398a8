source: The Czech lecture notebook “Modely”. It draws unseeded random data.

# The settings under which the lecture worked, by run. If one is changed, the claims on that run are
# not checked, and an erratum is worked out under these all the same.
settings:
  sine_linear: &full
    data.source.builtin: sine
    data.kind: numbers
    data.target: "y"
    data.features: null
    data.positive: null
    data.skip_rows: 0
    data.extra_rows: []
    data.holdout: 0
    model._target_: chalklab.models.LinearModel
    model.l2: 0
    model.fit_intercept: true
    model.degree: 1
    model.sine: 100
    model.sigma: 1
  sine_linear.line: {<<: *full, model.sine: null}
  sine_linear.constant: {<<: *full, model.sine: null, model.degree: 0}
  sine_linear.estimated: {}
  quartic_polynomial: {<<: *full, data.source.builtin: quartic, model.sine: null, model.degree: 4}

claims:
  sine.constant_error:
    what: standard error of the constant model with known sigma = 1
    value: 0.1
    abs_tol: 1e-12
    run: sine_linear.constant
  sine.full_parameters:
    what: parameters of 1, x, sin(100x)
    value: [2.08966209, -0.05047858, 0.11152736]
    inside_central: 0.999
    run: sine_linear
    ignore: [model.sigma]
  sine.full_errors:
    what: their standard errors
    value: [0.10064753, 0.15847813, 0.1522184]
    inside_central: 0.999
    run: sine_linear
  sine.full_rss:
    what: its residual sum of squares
    value: 112.51524941476872
    inside_central: 0.999
    run: sine_linear
    ignore: [model.sigma]
  sine.full_correlations:
    what: parameter correlations (0,1), (0,2), (1,2)
    value: [-0.01238217, -0.00349425, 0.07150181]
    inside_central: 0.999
    run: sine_linear
    ignore: [model.sigma]
  sine.line_parameters:
    what: parameters of 1, x
    value: [2.08141319, -0.06710682]
    inside_central: 0.999
    run: sine_linear.line
    ignore: [model.sigma]
  sine.line_errors:
    what: their standard errors
    value: [0.10001585, 0.15684466]
    inside_central: 0.999
    run: sine_linear.line
  sine.line_rss:
    what: its residual sum of squares
    value: 113.05206925264098
    inside_central: 0.999
    run: sine_linear.line
    ignore: [model.sigma]
  sine.constant_parameter:
    what: parameter of the constant model
    value: 2.08065144
    inside_central: 0.999
    run: sine_linear.constant
    ignore: [model.sigma]
  sine.constant_rss:
    what: its residual sum of squares
    value: 113.23512939040886
    inside_central: 0.999
    run: sine_linear.constant
    ignore: [model.sigma]
