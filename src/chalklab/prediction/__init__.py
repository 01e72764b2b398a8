"""A fitted model at work: new rows, warnings, intervals, explanations and model files."""
