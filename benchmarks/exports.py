"""How long each export takes to write, and how fast exports and estimators predict beside `Model.predict`.

python benchmarks/exports.py [UNITSxINPUTSxCLASSES | autoxINPUTSxCLASSES ...]

With 0 classes, the target is a number. Processor time is the sum over the cores that a way uses.
"""

import ctypes
import runpy
import subprocess
import sys
import time
import timeit
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from timing import seconds

import rbfstudio as rbf
from rbfstudio.export.formats import FORMATS
from rbfstudio.sklearn import RBFClassifier, RBFRegressor

SHAPES = ["30x8x3", "300x40x10", "2000x500x100", "autox10x0", "autox20x3"]
FLAGS = ["-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math"]
LOOP = """
#include <stddef.h>
void rbf_predict(const double *, double *);
void predict_each(const double *x, size_t rows, double *y)
{ for (size_t i = 0; i < rows; i++) rbf_predict(x + i * INPUTS, y + i); }
"""


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def compiled(source, inputs, function, *flags):
    (loop := source.with_name("loop.c")).write_text(LOOP)
    output = f"{source}{function}{len(flags)}.so"
    command = ["cc", *FLAGS, *flags, f"-DINPUTS={inputs}", "-shared", "-fPIC", source, loop, "-o", output, "-lm"]
    subprocess.run(command, check=True)
    call = getattr(ctypes.CDLL(output), function)

    def predict(x):
        call(x.ctypes, ctypes.c_size_t(len(x)), (y := np.empty(len(x))).ctypes)
        return y

    return predict


def make_rows(rows, inputs, classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, inputs))
    if not classes:
        return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * rng.normal(size=rows)
    y = rng.integers(classes, size=rows)
    return x + rng.normal(size=(classes, inputs))[y], y


def compare_fits(x, y, recipe):
    estimator = (RBFClassifier if y.dtype.kind == "i" else RBFRegressor)(**recipe)
    task = "classification" if y.dtype.kind == "i" else "regression"
    fits = (lambda: rbf.train(x, y, task=task, **recipe)), (lambda: estimator.fit(x, y))
    print("  rbf.train {:.4f} s, the estimator's fit {:.4f} s".format(*(seconds(fit, 3, budget=1) for fit in fits)))
    return fits[0](), estimator


def measure(units, inputs, classes, folder):
    x, y = make_rows(4000 if inputs > 100 else 40_000, inputs, classes)
    if units == "auto":
        model, estimator = compare_fits(x[:1000], y[:1000], {})
    else:
        recipe = {"preset": "classic", "units": int(units), "clustering": "random", "solver": "ridge:alpha=0.01"}
        model, estimator = compare_fits(x[:4000], y[:4000], recipe)
    for suffix in FORMATS:
        rbf.export_model(SMALL, path := folder / f"m{units}{suffix}")  # Imports are paid for once.
        _, took = timed(lambda path=path: rbf.export_model(model, path))
        print(f"  writing {suffix:6}{took:7.2f} s {path.stat().st_size / 1e6:8.2f} MB")

    module, loading = timed(lambda: runpy.run_path(folder / f"m{units}.py"))
    source = folder / f"m{units}.c"
    by_row, compiling = timed(lambda: compiled(source, inputs, "predict_each"))
    print(f"  loading .py {loading:.2f} s, compiling .c {compiling:.2f} s")
    session = onnxruntime.InferenceSession(folder / f"m{units}.onnx")
    ways = {"Model": model.predict, "estimator": estimator.predict, ".py": module["predict"], ".c by row": by_row}
    ways[".c batch"] = compiled(source, inputs, "rbf_predict_batch")
    ways[".c OpenMP"] = compiled(source, inputs, "rbf_predict_batch", "-fopenmp")
    ways[".onnx"] = lambda rows: session.run(["prediction"], {"inputs": rows})[0]
    for name, predict in ways.items():
        agreement = np.isclose(predict(x), model.predict(x), atol=1e-4 * y.std()).mean()
        one, many = seconds(lambda p=predict: p(x[:1]), 200), seconds(lambda p=predict: p(x), 3)
        processor = min(timeit.repeat(lambda p=predict: p(x), timer=time.process_time, number=1, repeat=3))
        print(
            f"  {name:10}{one * 1e6:8.1f} µs for one row{many * 1e3:9.2f} ms for {len(x):,}"
            f" ({processor * 1e3:.2f} ms of processor time); {agreement:.2%} alike"
        )


warnings.simplefilter("ignore", rbf.StudioWarning)
SMALL = rbf.train([[0], [1], [2]], [0.5, 1.5, 0.0], preset="classic")
for shape in sys.argv[1:] or SHAPES:
    print("{} units, {} inputs, {} classes".format(*shape.split("x")))
    with TemporaryDirectory() as folder:
        units, *sizes = shape.split("x")
        measure(units, *map(int, sizes), Path(folder))
