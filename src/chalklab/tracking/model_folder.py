"""The files of an MLflow model: a .chalk file, and what MLflow needs to load and serve it."""

import json
import platform
import shutil
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from chalklab.spelling import source_column

NAME = "model"  # as in runs:/RUN_ID/model
LOADER = "chalklab.runs.pyfunc"
DATA, EXAMPLE, REQUEST = "model.chalk", "input_example.json", "serving_input_example.json"
# Chalklab is not on PyPI, so naming it would have pip install whoever takes the name there.
LIBRARIES = ["mlflow", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
INSTALL_NOTE = "# Install Chalklab too, from its source folder or a wheel."
PLACEHOLDERS = {
    "number": 0.0,
    "boolean": False,
    "date": "2000-01-01",
    "time": "12:00",
    "duration": "0:01:00",
    "text": "text",
}


def write_model(source: Path, folder: Path, run_id: str, model_id: str) -> None:
    """Fill `folder`. `pyfunc.save_model` would load and run each model to try its example."""
    shutil.copyfile(source, folder / DATA)
    with zipfile.ZipFile(source) as archive:
        about = json.loads(archive.read("manifest.json"))["about"]
    model = Model(NAME, run_id, model_id=model_id, model_size_bytes=source.stat().st_size)
    pyfunc.add_to_model(model, LOADER, DATA, conda_env="conda.yaml", python_env="python_env.yaml")
    files = dict(_environment())
    if columns := about.get("columns"):
        model.signature = _signature(about)
        row = [PLACEHOLDERS.get(kind) for kind in columns.values()]
        example = {"columns": list(columns), "data": [row]}
        files |= {EXAMPLE: json.dumps(example), REQUEST: json.dumps({"dataframe_split": example})}
        model.saved_input_example_info = {
            "type": "dataframe",
            "pandas_orient": "split",
            "artifact_path": EXAMPLE,
            "serving_input_path": REQUEST,
        }
    model.save(folder / "MLmodel")
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")


def _signature(about: dict[str, Any]) -> ModelSignature:
    """Name the columns, and leave their cells to the loader.

    MLflow enforces a signature before the loader sees the rows. As `double`, a column would refuse
    integers and "3,5"; as `boolean`, it would turn a served "No" into true.
    """
    headers, inputs = about.get("habits", {}).get("headers", {}), {}
    for name in about["columns"]:  # MLflow drops " size", as pandas reads it, unless it is listed
        source = source_column(name)
        for each in (source, headers.get(source, source), name):
            inputs[each] = ColSpec(AnyType(), each, required=each == source and each not in headers)
    output = ColSpec("double" if about.get("task") == "regression" else AnyType())
    return ModelSignature(Schema([*inputs.values()]), Schema([output]))


@cache
def _environment() -> dict[str, str]:
    pinned, python = [f"{name}=={version(name)}" for name in LIBRARIES], platform.python_version()
    conda = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pinned}],
    }
    venv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    return {
        "requirements.txt": "\n".join([INSTALL_NOTE, *pinned, ""]),
        "conda.yaml": yaml.safe_dump(conda),
        "python_env.yaml": yaml.safe_dump(venv),
    }
