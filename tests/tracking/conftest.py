import shutil

import mlflow
import pytest

from chalklab.tracking.database import local_client
from chalklab.tracking.local_store import LocalStore


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    store = LocalStore(tmp_path_factory.mktemp("empty"))
    with local_client(store):
        return store.database


@pytest.fixture
def root(empty_store, tmp_path):
    """A project's folder with an empty store, which is quicker to copy than to make."""
    (tmp_path / "project").mkdir()
    shutil.copy(empty_store, tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def client(root):
    return mlflow.MlflowClient(f"sqlite:///{root}/mlflow.db")
