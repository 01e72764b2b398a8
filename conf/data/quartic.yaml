source: {builtin: quartic}
kind: numbers
target: "y"
