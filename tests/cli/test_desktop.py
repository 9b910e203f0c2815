import configparser
import shlex
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries are for Linux.")
def test_the_desktop_entry_starts_this_installation_and_can_be_removed(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    run("desktop")
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "share/applications/rbfstudio.desktop")
    command = shlex.split(entry["Desktop Entry"]["Exec"].replace("%f", "--version"))
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("RBF Studio")
    assert (tmp_path / "share/icons/hicolor/scalable/apps/rbfstudio.svg").exists()
    run("desktop --remove")
    assert not list((tmp_path / "share").rglob("rbfstudio.*"))


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries are for Linux.")
def test_an_edited_desktop_entry_is_kept(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    run("desktop")
    monkeypatch.setattr(sys, "executable", "/another/python")
    run("desktop")
    entry = tmp_path / "share/applications/rbfstudio.desktop"
    entry.write_text(edited := entry.read_text().replace("Terminal=false", "Terminal=true"))
    for line in ("desktop", "desktop --remove"):
        assert "--force" in run(line, fails=True)
    assert entry.read_text() == edited
    run("desktop --force")
    assert "Terminal=false" in entry.read_text()
