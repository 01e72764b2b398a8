"""What each score is called in print, and which way is better."""

TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
LOWER_IS_BETTER = frozenset({"log_loss", "rmse", "mae"})
ROWS_TITLES = {"train": "training rows", "validation": "validation rows", "test": "held-out rows"}
HEADLINE = {"classification": "accuracy", "regression": "rmse"}
