source: {builtin: sine}
kind: numbers
target: "y"
guards: false  # the lecture uses every row and column as it is
