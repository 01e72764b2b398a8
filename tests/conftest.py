import os
from pathlib import Path

import pytest

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="", DVC_NO_ANALYTICS="1"
)
os.environ.pop("MLFLOW_TRACKING_URI", None)

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party data that is kept beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the third-party data in ../shared/data")
    return SHARED_DATA


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, a skip hides a test that did not run: fail it."""
    report = yield
    if report.skipped and os.environ.get("CHALKLAB_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped where no test may skip: {report.longrepr}"
    return report
