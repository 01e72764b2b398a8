_target_: chalklab.models.TextNaiveBayes
variant: complement
alpha: 1.0

compare:
  title: complement naive Bayes
  order: 12
  input: words
  grid: {alpha: [0.1, 0.3, 0.03, 1.0, 0.01]}
  balance: false  # it uses no priors
  suits: [{has_text: true}]
