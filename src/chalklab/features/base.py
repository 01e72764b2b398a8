"""What the encoders share."""

from sklearn.base import BaseEstimator, TransformerMixin

from chalklab.rules import Checked


class Transformer(Checked, TransformerMixin, BaseEstimator):
    """Gives its own kind of output, whatever scikit-learn's `transform_output` is set to.

    A DataFrame cannot hold a sparse matrix, and a saved model must answer alike in any process.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None)
