"""`chalklab predict`"""

from pathlib import Path
from typing import Any

from chalklab.cli.options import model_path, picked, trusted_classes
from chalklab.data.options import ReadOptions
from chalklab.pipeline.predict import predict


def main(model: str, path: Path, out: Path | None, trust: list[str], **options: Any) -> None:
    reading = picked(ReadOptions, options)
    predict(model_path(model), path, out, reading, trusted_classes(trust), options["text_column"])
