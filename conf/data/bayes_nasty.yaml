source: {builtin: bayes_nasty}
kind: numbers
target: class
