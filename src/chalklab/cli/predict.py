"""`chalklab predict`"""

import signal
import sys
from pathlib import Path
from typing import Any

from chalklab.cli.options import from_options, model_path, trusted_classes
from chalklab.data.options import ReadOptions
from chalklab.pipeline.predict import predict


def main(
    model: str,
    path: Path,
    out: Path | None,
    trust: list[str],
    force: bool,
    interval: float | None,
    **options: Any,
) -> None:
    # By default SIGTERM skips every `finally`, and so would leave half a file behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    reading, trusted = from_options(ReadOptions, options), trusted_classes(trust)
    predict(model_path(model), path, out, reading, trusted, options["text_column"], force, interval)
