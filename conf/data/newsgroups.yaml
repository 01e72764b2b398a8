source: {builtin: newsgroups}
kind: corpus
