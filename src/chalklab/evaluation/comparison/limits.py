"""What a comparison refuses, and where it turns to a sample. docs/compare.md explains each."""

FEWEST_ROWS = 10
MOST_ROWS = 2_000_000
MOST_CLASSES = 200
MOST_FEATURES = 20_000  # after encoding, without words

MATRIX_CELLS = 60_000_000  # in one dense training matrix, which is 480 MB
TUNING_ROWS = 10_000
VALIDATED_ROWS = 2_000  # inner folds stop once they have held out this many
CURVED_ROWS = 50_000  # for polynomials and splines
SMOOTHED_ROWS = 2_000  # for the kernel smoother and the mention classifier
POLYNOMIAL_TERMS = 250
NEIGHBOUR_ROWS = 10_000
TREE_FEATURES, TREE_ROWS = 5, 200_000  # in so few dimensions a tree finds neighbours quickly
