_target_: chalklab.models.TextNaiveBayes
variant: multinomial
alpha: 1.0

compare:
  title: multinomial naive Bayes
  order: 11
  input: words
  grid: {alpha: [0.1, 0.3, 0.03, 1.0, 0.01]}
  suits: [{has_text: true}]
