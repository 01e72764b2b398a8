_target_: chalklab.models.GaussianNaiveBayes

compare:
  title: Gaussian naive Bayes
  order: 10
  input: measurements
  suits: [{only_text: false}]
