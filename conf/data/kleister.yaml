source: {builtin: kleister, text_column: 6, label_key: jurisdiction}
kind: corpus
guards: false  # the lecture uses every row and column as it is
