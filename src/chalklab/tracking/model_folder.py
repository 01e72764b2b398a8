"""The files of an MLflow model: a .chalk file, and what MLflow needs to load and serve it."""

import json
import platform
import shutil
import zipfile
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import yaml
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import add_to_model
from mlflow.types.schema import AnyType, ColSpec, DataType, ParamSchema, ParamSpec, Schema

from chalklab.spelling import source_column

NAME = "model"  # as in runs:/RUN_ID/model
LOADER = "chalklab.runs.pyfunc"
DATA, EXAMPLE, REQUEST = "model.chalk", "input_example.json", "serving_input_example.json"
# Chalklab is not on PyPI, so its bare name would have pip install whoever takes the name there.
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
    add_to_model(model, LOADER, DATA, conda_env="conda.yaml", python_env="python_env.yaml")
    if kinds := about.get("columns"):
        kinds |= {about["exposure"]: "number"} if about.get("exposure") else {}
        columns = {
            source_column(name): kinds[name] if source_column(name) == name else "number"
            for name in kinds
        }
        model.signature = _signature(about)
        if statistic := about.get("statistic"):
            model.metadata = {"statistic": statistic}
        row = [PLACEHOLDERS.get(kind) for kind in columns.values()]
        example = {"columns": list(columns), "data": [row]}
        (folder / EXAMPLE).write_text(json.dumps(example), "utf-8")
        (folder / REQUEST).write_text(json.dumps({"dataframe_split": example}), "utf-8")
        model.saved_input_example_info = {
            "type": "dataframe",
            "pandas_orient": "split",
            "artifact_path": EXAMPLE,
            "serving_input_path": REQUEST,
        }
    model.save(folder / "MLmodel")


def _signature(about: dict[str, Any]) -> ModelSignature:
    """Declare no inputs, so that MLflow leaves the rows to the model's own reader.

    It would refuse `SIZE` for `size`, and an array. The input example names the columns.
    """
    kind = DataType.double if about.get("task") == "regression" else AnyType()
    outputs = Schema([ColSpec(kind, about.get("statistic"))])
    params = [ParamSpec("answers", "boolean", False), ParamSpec("interval", "double", None)]
    return ModelSignature(outputs=outputs, params=ParamSchema(params))


def environment_files() -> dict[str, str]:
    """Return the files from which MLflow builds an environment for the model."""
    pinned, python = [f"{name}=={version(name)}" for name in LIBRARIES], platform.python_version()
    conda = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pinned + _chalklab_source()}],
    }
    venv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt", *_chalklab_source()],
    }
    return {
        "requirements.txt": "\n".join([INSTALL_NOTE, *pinned, ""]),
        "conda.yaml": yaml.safe_dump(conda),
        "python_env.yaml": yaml.safe_dump(venv),
    }


def _chalklab_source() -> list[str]:
    """Return the folder, wheel or repository that pip recorded as Chalklab's origin, if it did."""
    origin = json.loads(distribution("chalklab").read_text("direct_url.json") or "{}")
    if repository := origin.get("vcs_info"):
        return [f"{repository['vcs']}+{origin['url']}@{repository['commit_id']}"]
    return [origin["url"]] if origin else []
