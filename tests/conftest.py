import gc
import os

import pytest

gc.set_threshold(50_000)
# The tests fill every core already, so worker processes for fitting would add only their imports.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


def pytest_collection_finish():
    """The libraries are imported by now, and the collector need not search their objects again and again."""
    gc.freeze()


@pytest.fixture
def without_probes(monkeypatch):
    """The probes of separability take longer than a small line-up, and change none of its figures."""
    monkeypatch.setattr("reportgen.fitting.lineup.probe", lambda *_: None)
