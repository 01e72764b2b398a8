_target_: chalklab.models.MentionClassifier
