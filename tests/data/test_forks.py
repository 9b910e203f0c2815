"""Workers that are forked after polars has run. Each script has a process of its own, since pytest's has threads."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its workers.")

PREAMBLE = """
import faulthandler, multiprocessing, threading, warnings
import numpy as np, polars as pl

def forked(function):
    with multiprocessing.get_context("fork").Pool(1, faulthandler.dump_traceback_later, [40]) as pool:
        return pool.apply_async(function).get(45)
"""

EVERY_ENTRY_POINT = """
import pandas as pd
import rbfstudio as rbf
from rbfstudio.sklearn import RBFClassifier

QUICK = {"preset": "quick", "units": 8}
frame = pl.read_csv("plant.csv")
x, y, sites = frame.select("flow", "heat").to_numpy(), frame["amount"].to_numpy(), frame["site"].to_numpy()
long = pl.concat([frame] * 400, rechunk=False)
model = rbf.train(frame, **QUICK)
rbf.train(x, (y > 1) * 1.0, **QUICK).save("classes.rbf")

def work():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict({"flow": 0, "heat": 0, "site": "west"})
        marked = model.annotate(x[:2].repeat([2, 1], axis=1) * 99)
    try:
        rbf.read_table("absent.csv")
    except rbf.StudioError as error:
        refusal = str(error)
    return {
        "messages": ([str(warning.message) for warning in caught], refusal, marked.columns),
        "numbers": rbf.train(x, y, **QUICK).predict(x),
        "classes": rbf.train(x, sites, **QUICK).predict(x),
        "auto": rbf.train(frame, target="site", effort=0.01).predict(frame),
        "file": rbf.train("plant.csv", **QUICK).predict("plant.csv"),
        "reasons": model.explain(frame[:2]).rows(),
        "profile": rbf.profile(model)["site"].rows(),
        "shares": rbf.sensitivity(model).total,
        "best": rbf.optimise(model, maximise="amount", answers=1).rows(),
        "plan": rbf.plan({"flow": (0.0, 1.0), "site": ["north", "east"]}).rows(),
        "next": rbf.suggest(frame[:20], target="amount", maximise="amount").rows(),
        "intervals": model.predict_interval(frame),
        "costs": rbf.load("classes.rbf").with_costs({1: 9}).predict(x),
        "weights": rbf.train(x, y, weight=abs(y), **QUICK).predict(x),
        "table": model.predict(rbf.read_table("plant.csv")),
        "long": model.predict(long),
        "sample": len(rbf.open_table("moons")),
        "loaded": rbf.load("classes.rbf").predict(x),
        "score": rbf.evaluate(model, frame).rmse,
        "folds": rbf.cross_validate(frame, group="site", folds=3, **QUICK).rmse,
        "test": rbf.cross_validate(frame, test="plant.csv", **QUICK).rmse,
        "findings": list(map(str, rbf.diagnose(frame, **QUICK))),
        "estimator": RBFClassifier(**QUICK).fit(pd.DataFrame(x), sites).predict(pd.DataFrame(x)),
    }

np.testing.assert_equal(forked(work), work())
"""

OPEN_FILE = """
pl.read_csv("plant.csv")

def work():
    import rbfstudio as rbf
    try:
        with open("plant.csv") as file:
            rbf.read_table(file)
    except rbf.StudioError as error:
        return str(error), len(rbf.read_table("plant.csv"))

message, rows = forked(work)
assert "'spawn' or 'forkserver'" in message and rows == 300
"""

ONLY_IMPORTED = """
from rbfstudio import *

def work():
    with open("plant.csv") as file:
        return len(read_table(file)), len(pl.read_csv("plant.csv").sort("site"))

assert forked(work) == (300, 300)
"""

LOCKS_HELD = """
from threadpoolctl import threadpool_info, threadpool_limits
import rbfstudio as rbf
from rbfstudio.core.blas import single_blas
from rbfstudio.plugin.discovery import get_plugin_manager

threadpool_limits(2, "blas")
inside = threading.Event()

def load_plugins_for_ever():
    with single_blas(), get_plugin_manager()._lock:
        inside.set()
        threading.Event().wait()

def work():
    counts = {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}
    return counts, rbf.train("plant.csv", preset="quick", units=8).network.units

threading.Thread(target=load_plugins_for_ever, daemon=True).start()
inside.wait()
assert forked(work) == ({2}, 8)
"""


@pytest.mark.parametrize(
    "script",
    [EVERY_ENTRY_POINT, OPEN_FILE, ONLY_IMPORTED, LOCKS_HELD],
    ids=["same answers", "an open file gives a helpful error", "parent only imported", "locks held at the fork"],
)
def test_a_forked_worker_never_hangs(plant, tmp_path, script):
    plant.write_csv(tmp_path / "plant.csv")
    command = [sys.executable, "-c", PREAMBLE + script]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            errors = process.communicate(timeout=120)[1]
        finally:
            with suppress(ProcessLookupError):  # A worker that hangs would outlive its parent.
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, errors
