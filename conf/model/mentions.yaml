_target_: chalklab.models.MentionClassifier
l2: 0.1
window: 12  # words on each side of a mention
none_weight: 0.01
candidates: null  # labels to look for beyond those in training
