"""Bringing the models in a project's MLflow store up to this release."""

from pathlib import Path

import yaml

from chalklab.files import write_text


def drop_signature_inputs(root: Path) -> int:
    """Return how many of our logged models had inputs in their signature, as 0.2.0 wrote them.

    MLflow checks rows against those inputs, and so would refuse `SIZE` for `size`, or an array.
    """
    changed = 0
    for path in sorted(root.glob("mlruns/*/models/*/artifacts/MLmodel")):
        model = yaml.safe_load(path.read_bytes())
        loader = model["flavors"].get("python_function", {}).get("loader_module")
        if loader == "chalklab.runs.pyfunc" and (model.get("signature") or {}).get("inputs"):
            model["signature"]["inputs"] = None
            write_text(path, yaml.safe_dump(model))
            changed += 1
    return changed
