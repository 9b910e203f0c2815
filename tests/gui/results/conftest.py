import pytest


@pytest.fixture
def start(launch, tmp_path):
    """Return a function that opens a table and trains on it with a fast preset."""

    def start(frame, **settings):
        frame.write_csv(tmp_path / "table.csv")
        user = launch(str(tmp_path / "table.csv"))
        user.studio.project.edit_recipe(**{"preset": "classic"} | settings)
        user.press("train")
        return user

    return start
