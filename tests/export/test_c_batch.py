"""The C export's batch function, compiled for speed. `agree` checks it on every kind of network too."""

import ctypes
import re
import shutil
import subprocess
import sys
import warnings

import numpy as np
import pytest

import rbfstudio as rbf
from rbfstudio.export.printing import fill_template

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

FAST = ["-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math"]
# MinGW refuses -fPIC, and its older releases cannot assemble their own code for AVX-512.
LIBRARY = ["-shared", "-mno-avx512f" if sys.platform == "win32" else "-fPIC"]


def build(source, *flags):
    command = ["cc", "-pedantic", "-Wall", "-Wextra", "-Werror", *FAST, *flags, *LIBRARY, source]
    built = subprocess.run([*command, "-o", f"{source}.so", "-lm"], capture_output=True, text=True)
    if "omp" in built.stderr and "-fopenmp" in flags and source.name not in built.stderr:
        pytest.skip("the compiler has no OpenMP")
    assert not built.returncode, built.stderr
    return ctypes.CDLL(f"{source}.so")


def export(model, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rbf.StudioWarning)
        rbf.export_model(model, folder / "model.c")
    return folder / "model.c"


def predict_batch(library, x, n_outputs=1):
    """Predict, and check that nothing is written beyond the last row."""
    outputs = np.full((len(x) + 1, n_outputs), 777.0)
    library.rbf_predict_batch(x.ctypes, ctypes.c_size_t(len(x)), outputs.ctypes)
    assert (outputs[-1] == 777).all()
    return outputs[:-1]


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"preset": "auto"}, ["-std=c99"]),
        ({"preset": "grnn"}, ["-fopenmp"]),
        ({"preset": "classic", "basis": "thin-plate", "tail": "quadratic"}, ["-DRBF_BLOCK=3"]),
    ],
)
def test_any_number_of_rows_agrees_with_the_model(wave, rng, tmp_path, settings, flags):
    x, y = wave[0], np.column_stack([wave[1], np.cos(wave[0][:, 0])])
    model = rbf.train(x, y, **settings)
    library = build(export(model, tmp_path), *flags)
    rows = np.vstack([x, x[:33] + rng.normal(0, 0.1, (33, 3))])
    rows[::7, 1] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rbf.StudioWarning)
        expected = model.predict(rows)
    for n in (0, 1, 31, 32, 33, len(rows)):
        np.testing.assert_allclose(predict_batch(library, rows[:n], 2), expected[:n], atol=1e-4 * y.std(axis=0).min())


@pytest.mark.parametrize("normalised", [False, True])
def test_rows_that_are_far_out_get_the_classes_of_rbf_predict(wave, tmp_path, normalised):
    x, y = wave
    model = rbf.train(x, np.where(y > np.median(y), "high", "low"), preset="classic", normalised=normalised)
    library = build(export(model, tmp_path))
    rows = x[:40].copy()
    rows[::5, 0] = [30, -30, 900, -900, 1e100, 1e200, np.inf, -np.inf]
    expected = np.empty((len(rows), 1))
    for row, output in zip(rows, expected, strict=True):
        library.rbf_predict(row.ctypes, output.ctypes)
    np.testing.assert_array_equal(predict_batch(library, rows), expected)
    assert {0, 1} <= set(expected[:, 0])


def test_a_wide_network_takes_fewer_rows_at_a_time(rng, tmp_path):
    x = rng.normal(size=(20, 3000))
    source = export(rbf.train(x, x[:, 0], preset="classic", units=3), tmp_path).read_text(encoding="utf-8")
    assert re.findall(r"#define RBF_BLOCK (\d+)", source) == ["8"]


def test_the_stand_ins_for_the_maths_library_are_accurate_or_give_nan(rng, tmp_path):
    functions = {"exp": np.exp, "log": np.log, "asinh": np.arcsinh}
    loop = "void map_{0}(double *x, int n) {{ for (int i = 0; i < n; i++) x[i] = rbf_{0}(x[i]); }}\n"
    includes = "".join(f"#include <{name}.h>\n" for name in ("float", "math", "stdint"))
    source = tmp_path / "maths.c"
    source.write_text(includes + fill_template("vector_maths.c.txt") + "".join(map(loop.format, functions)))
    library = build(source, "-Wno-unused-function")
    sizes = [10 ** rng.uniform(-320, 308, 5000), rng.uniform(0, 750, 5000), rng.uniform(0, 3, 5000)]
    sizes.append([0, 1, 5e-324, 708, 709.78, 709.79, 1.79e308, np.inf, np.nan])
    x = np.outer([1, -1], np.concatenate(sizes)).ravel()
    for name, function in functions.items():
        getattr(library, f"map_{name}")((results := x.copy()).ctypes, len(x))
        is_declined = np.isnan(results) & (x != 0) & ((abs(x) < 1e-307) | (abs(x) > 1e150))
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(
                results, np.where(is_declined, np.nan, function(x)), rtol=1e-15, atol=1e-307, err_msg=name
            )
