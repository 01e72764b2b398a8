source: {builtin: sport}
kind: corpus
