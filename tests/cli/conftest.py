import sys

import pytest

from rbfstudio.__main__ import main


@pytest.fixture
def run(capfd, monkeypatch, tmp_path, plant, graded):
    """Run a command line in a folder that holds two tables; give its output, or its error if it `fails`."""
    monkeypatch.chdir(tmp_path)
    plant.write_csv("plant.csv")
    graded.write_csv("graded.csv")

    def run(line, fails=False):
        monkeypatch.setattr(sys, "argv", ["rbfstudio", *line.split()])
        with pytest.raises(SystemExit) as end:
            main()
        out, run.said = capfd.readouterr()
        assert bool(end.value.code) == fails, end.value.code
        return end.value.code if fails else out

    return run
