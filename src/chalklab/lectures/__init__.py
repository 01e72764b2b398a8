"""The items of each lecture, worked out from the trained runs."""

# Chapter -> the module that lists its `ITEMS`, and its title.
LECTURES = {
    "A": ("chalklab.lectures.bayes_and_neighbours", "Naive Bayes and nearest neighbours"),
    "B": ("chalklab.lectures.linear_classifiers", "Linear classifiers"),
    "C": ("chalklab.lectures.text_classification", "Text classification"),
    "D": ("chalklab.lectures.statistical_models", "Statistical models"),
}
