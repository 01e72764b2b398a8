"""The public names for model files, as docs/model-format.md shows them."""

from chalklab.prediction.storage import load_model, needs_trust, read_about, save_model

__all__ = ["load_model", "needs_trust", "read_about", "save_model"]
