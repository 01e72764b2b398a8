_target_: chalklab.models.TextNaiveBayes
variant: multinomial  # or bernoulli, complement, presence
alpha: 1.0  # smoothing

compare: {default: false, input: words}  # two of its variants have files of their own
