source: {builtin: classification}
kind: numbers
target: class
guards: false  # the lecture uses every row and column as it is
