source: {builtin: kleister, text_column: 6, label_key: jurisdiction}
kind: corpus
