"""One model on one dataset. `dvc repro` and `chalklab run` both go through this package."""
