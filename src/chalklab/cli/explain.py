"""`chalklab explain`"""

from chalklab.cli.options import model_path, trusted_classes
from chalklab.models.explain import explain_words
from chalklab.models.storage import load_model


def main(model: str, words: list[str], trust: list[str]) -> None:
    print(explain_words(load_model(model_path(model), trusted_classes(trust)), words))
