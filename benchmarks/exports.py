"""How long each export takes to write, and how fast exports and estimators predict beside `Model.predict`.

python benchmarks/exports.py [UNITSxINPUTSxCLASSES ...]
"""

import ctypes
import runpy
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from timing import seconds

import rbfstudio as rbf
from rbfstudio.export.formats import FORMATS
from rbfstudio.sklearn import RBFClassifier

SHAPES = ["30x8x3", "300x40x10", "2000x500x100"]
LOOP = """
void rbf_predict(const double *, double *);
void predict_all(const double *x, double *y, int rows, int inputs)
{ for (int i = 0; i < rows; i++) rbf_predict(x + i * inputs, y + i); }
"""


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def compiled(source):
    (loop := source.with_name("loop.c")).write_text(LOOP)
    subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", source, loop, "-o", f"{source}.so"], check=True)
    library = ctypes.CDLL(f"{source}.so")

    def predict(x):
        library.predict_all(x.ctypes, (y := np.empty(len(x))).ctypes, *x.shape)
        return y

    return predict


def measure(units, inputs, classes, folder):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=4000)
    x = rng.normal(size=(classes, inputs))[y] + rng.normal(size=(len(y), inputs))
    recipe = {"preset": "classic", "units": units, "clustering": "random", "solver": "ridge:alpha=0.01"}
    model, estimator = rbf.train(x, y, task="classification", **recipe), RBFClassifier(**recipe).fit(x, y)
    fits = (lambda: rbf.train(x, y, task="classification", **recipe)), (lambda: estimator.fit(x, y))
    print("  rbf.train {:.4f} s, the estimator's fit {:.4f} s".format(*(seconds(fit, 3) for fit in fits)))
    for suffix in FORMATS:
        rbf.export_model(SMALL, path := folder / f"m{units}{suffix}")  # Imports are paid for once.
        _, took = timed(lambda path=path: rbf.export_model(model, path))
        print(f"  writing {suffix:6}{took:7.2f} s {path.stat().st_size / 1e6:8.2f} MB")

    module, loading = timed(lambda: runpy.run_path(folder / f"m{units}.py"))
    in_c, compiling = timed(lambda: compiled(folder / f"m{units}.c"))
    print(f"  loading .py {loading:.2f} s, compiling .c {compiling:.2f} s")
    session = onnxruntime.InferenceSession(folder / f"m{units}.onnx")
    ways = {"Model": model.predict, "estimator": estimator.predict, ".py": module["predict"], ".c": in_c}
    ways[".onnx"] = lambda rows: session.run(["prediction"], {"inputs": rows})[0]
    for name, predict in ways.items():
        agreement = (predict(x) == model.predict(x)).mean()
        one, many = seconds(lambda p=predict: p(x[:1]), 200), seconds(lambda p=predict: p(x), 3)
        print(f"  {name:10}{one * 1e6:8.1f} µs for one row{many * 1e3:9.2f} ms for {len(x):,}; {agreement:.2%} alike")


warnings.simplefilter("ignore", rbf.StudioWarning)
SMALL = rbf.train([[0], [1], [2]], [0.5, 1.5, 0.0], preset="classic")
for shape in sys.argv[1:] or SHAPES:
    print("{} units, {} inputs, {} classes".format(*shape.split("x")))
    with TemporaryDirectory() as folder:
        measure(*map(int, shape.split("x")), Path(folder))
