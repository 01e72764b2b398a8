_target_: chalklab.models.MentionClassifier
l2: 0.1
window: 12  # words on each side of a mention
none_weight: 0.01
candidates: null  # labels to look for beyond those in training

compare:
  title: the mention classifier
  order: 33
  sample: 2000
  balance: false
  suits: [{names_labels: true}]
