source: {builtin: newsgroups}
kind: corpus
guards: false  # the lecture uses every row and column as it is
