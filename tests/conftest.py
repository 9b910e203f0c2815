import ctypes
import os
import sys
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.core.curves import Curves
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import Network
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.data.sources import as_table
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.edits import set_role
from rbfstudio.training.auto.problem import Problem

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # There, the offscreen platform finds no fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", os.environ["WINDIR"] + r"\Fonts")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test sees or touches the developer's own plugins and settings."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RBFSTUDIO_PLUGINS", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "local"))
        yield


@pytest.fixture
def make_symlink():
    """A function that makes a symbolic link, or skips the test where there can be none."""

    def make_symlink(name, target):
        with suppress(OSError):
            Path(name).symlink_to(target)
        if sys.platform == "win32" and not Path(name).is_symlink():
            pytest.skip("Wine makes no symbolic links, and Windows only in Developer Mode.")

    return make_symlink


@pytest.fixture
def needs_dask():
    """Skip the test where no Dask cluster can start."""
    if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("Dask waits for the coarse ticks of Windows' clock, which Wine lacks.")
    pytest.importorskip("distributed")


@pytest.fixture
def plugin_folder(tmp_path, monkeypatch):
    """An empty user's folder, and with it a fresh catalogue."""
    folder = tmp_path / "plugins"
    folder.mkdir()
    monkeypatch.setenv("RBFSTUDIO_PLUGINS", str(folder))
    return folder


@pytest.fixture(autouse=True)
def low_default_effort(request, monkeypatch):
    """Make `auto` cheap where its effort is unset, unless the test is marked `full_effort`."""
    if not request.node.get_closest_marker("full_effort"):
        monkeypatch.setattr(Problem, "effort", property(lambda problem: problem.recipe.effort or 0.02))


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


@pytest.fixture
def sales(rng):
    """A table that gives every kind of derived input. `coupon` is only ever 5 or missing."""
    hours, shop, price = rng.integers(24 * 800, size=600), rng.integers(80, size=600), rng.uniform(1, 9, 600).round(2)
    return pl.DataFrame(
        {
            "when": [datetime(2020, 1, 1) + timedelta(hours=int(hour)) for hour in hours],
            "price": pl.Series(np.where(rng.random(600) < 0.2, np.nan, price), nan_to_null=True),
            "shop": [f"shop {chr(97 + i // 9)}{chr(97 + i % 9)}" for i in shop],
            "coupon": rng.choice([5.0, None], 600).tolist(),
            "sold": (np.exp(np.sin(hours * np.pi / 12)) + shop / 20 + 9 / price).round(3),
        }
    )


def build_groups(x, rng):
    """One group of each kind, for the encoded rows `x`: 40 units on ramps, 12 on warps, one-input units, 5 plain."""
    n = x.shape[1]

    def basis(name):
        return Basis(current_registry().method("basis", name))

    def centres(units):
        return x[rng.integers(len(x), size=(3, units))].mean(axis=0) * 1.5 - x.mean(axis=0) / 2

    knots = [np.unique(np.quantile(column, np.linspace(0, 1, 6))) for column in x.T]
    inputs = np.repeat(np.arange(n), [len(k) - 1 for k in knots])
    ramps = Curves.ramps(inputs, np.concatenate([k[:-1] for k in knots]), np.concatenate([k[1:] for k in knots]))
    projection = rng.normal(size=(n, n + 2))[inputs] * rng.uniform(0.5, 1.5, (len(inputs), n + 2)) / n
    on_ramps = UnitGroup(centres(40), rng.uniform(1, 2, (40, n + 2)), basis("gaussian"), projection, ramps)

    # This group ignores the last input, unless that is the only one, and warps every other one of the rest.
    m = max(1, n - 1)
    warps = Curves(
        np.arange(m), np.full(m, -np.inf), np.full(m, np.inf), np.full(m, 0.3), (np.arange(m) % 2 == 0) * 0.7
    )
    on_warps = UnitGroup(centres(12), np.full(12, 1.5), basis("matern"), None, warps)

    own_input = np.repeat(np.arange(n), 3)
    is_own = own_input[:, None] == np.arange(n)
    along = np.quantile(x, [0.1, 0.5, 0.9], axis=0).T.reshape(-1, 1)
    one_input = UnitGroup(
        np.where(is_own, along, x.mean(axis=0)), np.where(is_own, 0.6, np.inf), basis("gaussian"), 0.8 * np.eye(n)
    )
    return on_ramps, on_warps, one_input, UnitGroup(centres(5), np.full(5, 2.0), basis("laplacian"))


@pytest.fixture
def regroup():
    """A function that gives a model a network of several groups, with weights fitted to the encoded rows `x`.

    `y` is class indices, or numbers of the shape (rows, targets). The first numeric target gets an exponential link,
    and any other a floor.
    """

    def regroup(model, x, y, tail="linear"):
        hidden, tail = HiddenLayer(build_groups(x, np.random.default_rng(0))), build_tail(tail, model.encoder)
        if model.target.labels:
            link, sharpness, targets = None, 1.0, 6 * np.eye(len(model.target.labels))[y.astype(int).ravel()]
        else:
            y = y.reshape(len(x), -1)
            link = Link(np.arange(y.shape[1]) == 0, y.std(axis=0) - y.min(axis=0), np.quantile(y, 0.02, axis=0))
            sharpness, targets = None, link.invert(y)
        a = np.hstack([hidden.activations(x), tail.compute_columns(x)])
        coefficients = np.linalg.solve(a.T @ a + 1e-3 * np.eye(a.shape[1]), a.T @ targets)
        return replace(
            model,
            network=Network(hidden, tail, coefficients, targets.std(axis=0), sharpness, link),
            recipe=replace(model.recipe, preset="auto", units=len(hidden), basis=None, solver=None, tail=tail.name),
            domain=TrainingDomain.from_rows(hidden.centres, x),
            intervals=None,
        )

    return regroup


@pytest.fixture
def train_grouped(regroup):
    """A function from a frame with no missing target, and its target or targets, to a model of several groups."""

    def train_grouped(frame, target, tail="linear", derive=False):
        table = as_table(frame)
        for name in table.names("ignored"):
            table = set_role(table, name, "input")
        model = rbf.train(table, target=target, preset="classic", units=3)
        if derive:
            model = replace(
                model, encoder=fit_encoder(make_dataset(table, None, target, None), "warped", derive=True)[0]
            )
        y = frame.select(model.target.names).to_numpy()
        if model.target.labels:
            y = np.searchsorted(model.classes, y)
        return regroup(model, model.encoder.encode(model.encoder.read(frame)), y, tail)

    return train_grouped


@pytest.fixture(scope="session")
def make_claims():
    """Give a function that makes a table of costs, which jump for smokers whose bmi is above 30."""

    def make_claims(seed=0, rows=400):
        rng = np.random.default_rng(seed)
        age, bmi, smokes = rng.integers(18, 65, rows), rng.normal(30, 6, rows).round(1), rng.random(rows) < 0.3
        cost = 250 * age + smokes * (12_000 + 20_000 * (bmi > 30)) + rng.normal(0, 1000, rows)
        idle = {"height": rng.normal(170, 9, rows).round(1), "region": rng.choice(["east", "west"], rows)}
        return pl.DataFrame({**idle, "age": age, "bmi": bmi, "smoker": np.where(smokes, "yes", "no"), "cost": cost})

    return make_claims


@pytest.fixture
def measure_memory():
    """Return a function that calls `work()`, and returns its result and the most bytes that it held at once."""

    def measure(work):
        tracemalloc.start()
        try:
            return work(), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure
