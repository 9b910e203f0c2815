"""How long folds, sweeps and comparisons take in turn, by default, in threads and in processes.

python benchmarks/folds.py [JOB:PRESET:ROWSxINPUTS ...]
"""

import os
import sys
import time
import warnings
from functools import partial

import numpy as np
from joblib import parallel_config

import rbfstudio as rbf

CASES = [
    "folds:quick:500x4",
    "folds:quick:5000x10",
    "folds:classic:50000x10",
    "folds:auto:1000x10",
    "sweep:quick:10000x10",
    "compare:quick:5000x10",
]
JOBS = {
    "folds": rbf.cross_validate,
    "sweep": partial(rbf.sweep, setting="units", values=[50, 100, 200, 400]),
    "compare": rbf.compare,
}
WAYS = {
    "in turn": {"n_jobs": 1},
    "default": {},
    "threads": {"backend": "threading", "n_jobs": -1},
    "loky": {"backend": "loky"},
}


def make_rows(rows, inputs):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (rows, inputs))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * rng.normal(size=rows)


def measure(job, preset, shape):
    x, y = make_rows(*map(int, shape.split("x")))
    for way, config in WAYS.items():
        with parallel_config(**config):
            JOBS[job](x[:40], y[:40], preset="quick", folds=2)  # Imports and new processes are paid for once.
            start, processor = time.perf_counter(), time.process_time()
            result = JOBS[job](x, y, preset=preset)
            elapsed, processor = time.perf_counter() - start, time.process_time() - processor
        fits = " ".join(f"{score.training_time:.2g}" for score in getattr(result, "scores", {0: result}).values())
        print(f"  {way:8}{elapsed:7.2f} s, {processor:6.2f} s of processor time in this process; each fit: {fits} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rbf.StudioWarning)
    print(f"{os.cpu_count()} cores")
    for case in sys.argv[1:] or CASES:
        print(case)
        measure(*case.split(":"))
