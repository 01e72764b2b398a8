_target_: chalklab.models.GaussianNaiveBayes
