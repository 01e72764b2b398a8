"""What a comparison refuses, and where it turns to a sample. docs/compare.md explains each."""

MIN_ROWS = 10
MAX_ROWS = 2_000_000
REPEATED_ROWS = 200_000  # that frequencies are written out to
MAX_CLASSES = 200
MAX_FEATURES = 20_000  # after encoding, without words

MATRIX_CELLS = 60_000_000  # in one dense training matrix, which is 480 MB
KEPT_PROBABILITIES = 20_000_000  # rows × classes; beyond it only the true class's are kept
TUNING_ROWS = 10_000
FULLY_TUNED_ROWS = 5_000  # up to here, a saved model tries every setting in every fold
VALIDATED_ROWS = 2_000  # inner folds stop once they have held out this many
FORKED_BYTES = 3_000_000_000  # that all processes together may need for fitting
