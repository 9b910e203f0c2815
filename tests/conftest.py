import os

import numpy as np
import polars as pl
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test sees or touches the developer's own plugins and settings."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RBFSTUDIO_PLUGINS", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(home / name.lower()))
        yield


@pytest.fixture
def plugin_folder(tmp_path, monkeypatch):
    """An empty user's folder, and with it a fresh catalogue."""
    folder = tmp_path / "plugins"
    folder.mkdir()
    monkeypatch.setenv("RBFSTUDIO_PLUGINS", str(folder))
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def wave(rng):
    """Three inputs and a smooth target."""
    x = rng.uniform(-2, 2, (300, 3))
    return x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2]


@pytest.fixture
def plant(rng):
    """A table with numbers, a category, a numeric target and a class."""
    flow, heat = rng.uniform(-2, 2, (2, 300)).round(4)
    site = rng.choice(["north", "south", "NE"], 300)
    amount = (np.sin(2 * flow) + heat**2 + (site == "NE")).round(4)
    return pl.DataFrame({"flow": flow, "heat": heat, "site": site, "amount": amount})


@pytest.fixture
def graded(plant):
    return plant.with_columns(grade=pl.when(pl.col("amount") > 1.5).then(pl.lit("high")).otherwise(pl.lit("low"))).drop(
        "amount"
    )
