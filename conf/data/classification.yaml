source: {builtin: classification}
kind: numbers
target: class
