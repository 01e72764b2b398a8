source: {builtin: sine}
kind: numbers
target: "y"
