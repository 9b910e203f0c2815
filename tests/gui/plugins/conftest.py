import pytest

from rbfstudio.gui.plugins import reloader


@pytest.fixture(autouse=True)
def wait_for_files_to_load(monkeypatch):
    """Keep a file that loads slowly, on a busy machine, from being taken for one that hangs."""
    monkeypatch.setattr(reloader, "LOAD_WAIT_SECONDS", 30)
