source: {builtin: bayes_nasty}
kind: numbers
target: class
guards: false  # the lecture uses every row and column as it is
