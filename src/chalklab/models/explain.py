"""The public names for explaining a text model, as docs/text.md shows them."""

from chalklab.prediction.words import explain_words, telling_words

__all__ = ["explain_words", "telling_words"]
