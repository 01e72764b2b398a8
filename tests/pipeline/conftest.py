import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from chalklab.files import digest_path, files_below


@pytest.fixture(scope="session")
def knn_built(new_project):
    """A committed project of one experiment, after `dvc repro`. Change only copies of it."""
    project = new_project(experiments=["classification_knn"])
    project.commit()
    project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture(scope="session")
def sandbox_at(new_project):
    """Drive the project, or the new folder, at a path."""
    kind = type(new_project())

    def at(root):
        root.mkdir(exist_ok=True)
        return kind(root)

    return at


@pytest.fixture
def knn_project(knn_built, tmp_path):
    return knn_built.copy(tmp_path / "project")


@pytest.fixture(scope="session")
def probes():
    """The variable that makes Python processes load probes/sitecustomize.py."""
    return {"PYTHONPATH": str(Path(__file__).with_name("probes"))}


@pytest.fixture(scope="session")
def digests():
    """Hash the files at or below some of a project's paths."""

    def of(project, *tops):
        names = [f"{top}/{name}" for top in tops for name in files_below(project.root / top)]
        names += [top for top in tops if (project.root / top).is_file()]
        return {name: digest_path(project.root / name) for name in names}

    return of


@pytest.fixture(scope="session")
def stored_runs():
    """List a project's MLflow runs as (name, status, parameters, metrics, files), sorted."""

    def of(project):
        with closing(sqlite3.connect(project.root / "mlflow.db")) as connection:
            rows = connection.execute(
                """SELECT name, status, artifact_uri,
                (SELECT group_concat(artifact_location, ' ') FROM logged_models
                    WHERE source_run_id = runs.run_uuid),
                (SELECT count(*) FROM params WHERE run_uuid = runs.run_uuid),
                (SELECT count(*) FROM metrics WHERE run_uuid = runs.run_uuid) FROM runs"""
            ).fetchall()
        runs = []
        for name, status, uri, models, *counts in rows:
            uris = [uri, *(models or "").split()]
            folder, *models = [Path(unquote(urlsplit(each).path)) for each in uris]
            assert folder.is_relative_to(project.root)
            files = [(file, digest_path(folder / file)) for file in files_below(folder)]
            files += [("model", digest_path(model / "model.chalk")) for model in models]
            runs.append((name, status, *counts, files))
        return sorted(runs)

    return of
