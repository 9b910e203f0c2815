"""Each export, run for real: by a fresh interpreter, a C compiler, LibreOffice and ONNX Runtime."""

import ctypes
import json
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest

import rbfstudio as rbf
from rbfstudio.core.network import TOLERANCE
from rbfstudio.errors import listening
from rbfstudio.export.workbook import writer as workbook

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
RUN_PYTHON = """
import pickle, runpy, sys, warnings
sys.modules.update(dict.fromkeys(["rbfstudio", "scipy", "sympy", "polars", "pandas"]))
warnings.simplefilter("error", RuntimeWarning)
answers = []
for file, rows in pickle.load(sys.stdin.buffer):
    try:
        module = runpy.run_path(file)
        answers.append((module["predict"](rows), module.get("predict_proba", lambda rows: None)(rows)))
    except Exception as error:
        answers.append(repr(error))
pickle.dump(answers, sys.stdout.buffer)
"""


@dataclass
class Case:
    """`rows` maps each input column to a list, with None for a gap."""

    model: rbf.Model
    rows: dict

    def check(self, answer):
        assert isinstance(answer, tuple), answer
        predicted, probabilities = answer
        slack = TOLERANCE if self.model.network.single else 1e-7  # The model itself may work in float32.
        with listening():
            expected = self.model.predict(self.rows)
            assert np.shape(predicted) == expected.shape
            if self.model.classes is None:
                assert (abs(np.array(predicted) - expected) <= slack * self.model.network.spread + 1e-13).all()
            else:
                assert np.array(predicted).tolist() == expected.tolist()
                np.testing.assert_allclose(probabilities, self.model.predict_proba(self.rows), rtol=0, atol=slack)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed: sh scripts/system-packages.sh exports")


def number(cell):
    if isinstance(cell, date):
        return (datetime.fromisoformat(str(cell)) - datetime(1970, 1, 1)).total_seconds() / 86400
    return np.nan if cell is None else cell


def by_python(cases, folder):
    jobs = []
    for i, case in enumerate(cases):
        rbf.export_model(case.model, folder / f"{i}.py")
        jobs.append((str(folder / f"{i}.py"), case.rows))
    done = subprocess.run([sys.executable, "-I", "-c", RUN_PYTHON], input=pickle.dumps(jobs), stdout=-1, check=True)
    return pickle.loads(done.stdout)


def legend(source):
    """What a programmer learns from the file's comment: each input's and output's name and codes."""
    entries = {"inputs": [], "outputs": []}
    for side, code, text in re.findall(r'^ \* +(?:(\w+)\[\d+\] |(\d+) =) ("(?:\\.|[^"\\])*")', source, re.MULTILINE):
        if side:
            entries[side].append((json.loads(text), codes := {}))
        else:
            codes[json.loads(text)] = int(code)
    return entries["inputs"], entries["outputs"]


def by_c(cases, folder):
    for i, case in enumerate(cases):
        source, labels = folder / f"{i}.c", case.model.classes
        rbf.export_model(case.model, source)
        command = [program("cc"), *STRICT, "-O1", "-shared", "-fPIC", source, "-o", folder / f"{i}.so", "-lm"]
        if (built := subprocess.run(command, capture_output=True, text=True)).returncode:
            yield built.stderr
            continue
        library = ctypes.CDLL(folder / f"{i}.so")
        inputs, outputs = legend(source.read_text(encoding="utf-8"))
        columns = [
            [codes.get(str(c).lower() if isinstance(c, bool) else str(c), -1) for c in case.rows[name]]
            if codes
            else [np.nan if isinstance(cell, str) else number(cell) for cell in case.rows[name]]
            for name, codes in inputs
        ]
        rows = np.column_stack(columns).astype(float)
        answers, chances = np.empty((len(rows), len(outputs))), np.empty((len(rows), len(outputs[0][1])))
        for row, answer, chance in zip(rows, answers, chances, strict=True):
            library.rbf_predict(row.ctypes, answer.ctypes)
            if labels is not None:
                library.rbf_probabilities(row.ctypes, chance.ctypes)
        answers = answers[:, 0] if len(outputs) == 1 else answers
        yield (answers, None) if labels is None else (labels[answers.astype(int)], chances)


def by_onnx(cases, folder):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    for i, case in enumerate(cases):
        rbf.export_model(case.model, path := folder / f"{i}.onnx")
        onnx.checker.check_model(path, full_check=True)
        session = runtime.InferenceSession(path)
        if [tensor.name for tensor in session.get_inputs()] == ["inputs"]:
            feed = {"inputs": np.array([list(map(number, cells)) for cells in case.rows.values()], float).T}
        else:
            feed = {
                tensor.name: np.array([["" if cell is None else str(cell)] for cell in case.rows[tensor.name]], object)
                if tensor.type == "tensor(string)"
                else np.array([[number(cell)] for cell in case.rows[tensor.name]], float)
                for tensor in session.get_inputs()
            }
        yield (*session.run(None, feed), None)[:2]


def recalculated(paths):
    """The workbooks' values, as LibreOffice works them out."""
    folder = paths[0].parent
    command = [program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run([*command, "--convert-to", "xlsx", "--outdir", folder / "done", *paths], check=True, stdout=-3)
    return [openpyxl.load_workbook(folder / "done" / path.name, data_only=True) for path in paths]


def by_workbook(cases, folder):
    paths = [folder / f"{i}.xlsx" for i in range(len(cases))]
    for case, path in zip(cases, paths, strict=True):
        path.write_bytes(workbook.write(case.model, rows=len(next(iter(case.rows.values()))) + 1))
        book = openpyxl.load_workbook(path)
        for column, cells in enumerate(case.rows.values(), 1):
            for row, value in enumerate(cells, 2):
                cell = book["Predict"].cell(row, column)
                cell.value = value
                if isinstance(value, str):
                    cell.data_type = "s"
        book.save(path)
    for case, book in zip(cases, recalculated(paths), strict=True):
        *rows, empty = (row[len(case.rows) :] for row in book["Predict"].iter_rows(min_row=2, values_only=True))
        checks = next(cells for name, *cells in zip(*book["Check"].values, strict=True) if name == "check")
        outputs = len(case.model.target.outputs)
        if checks != ["ok"] * workbook.CHECKS or empty[0]:
            yield f"The checks say {checks}, and an empty row {empty[0]}."
        elif case.model.classes is None:
            yield [row[:outputs] if outputs > 1 else row[0] for row in rows], None
        else:
            yield [row[0] for row in rows], [row[1 : 1 + outputs] for row in rows]


RUNNERS = {".py": by_python, ".c": by_c, ".xlsx": by_workbook, ".onnx": by_onnx}


@pytest.fixture(params=RUNNERS)
def agree(request, tmp_path):
    """Checks that one format gives the model's own answers, for each named (model, rows)."""

    def agree(named):
        cases = [Case(*pair) for pair in named.values()]
        for name, case, answer in zip(named, cases, RUNNERS[request.param](cases, tmp_path), strict=True):
            try:
                case.check(answer)
            except (AssertionError, TypeError) as error:
                error.add_note(f"In the case '{name}', which gave {answer}")
                raise

    return agree


@pytest.fixture
def recalculate():
    return recalculated
