import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("RFCLI_EXAMPLES", 100)),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def shared():
    """The folder of golden files and public data sets."""
    if not os.environ.get("RFCLI_SHARED"):
        pytest.skip("set RFCLI_SHARED to the folder of golden files")
    return Path(os.environ["RFCLI_SHARED"])


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
