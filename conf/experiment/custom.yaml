# @package _global_
# No experiment: name the parts yourself, as in `chalklab run data=iris model=knn`.
