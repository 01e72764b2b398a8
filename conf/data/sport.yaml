# A stand-in, unless the Gonito challenge is in data/raw/sport-text-classification-ball/.
# For another challenge in data/raw/, write `source: {path: paranormal-or-skeptic}`.
source: {builtin: sport}
kind: corpus
holdout: 0.25  # only where a single split has labels
guards: false  # the lecture uses every row and column as it is
