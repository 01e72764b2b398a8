"""Finished results, published to MLflow."""
