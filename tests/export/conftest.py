"""Each export, run for real: by a fresh interpreter, a C compiler, LibreOffice and ONNX Runtime."""

import ctypes
import json
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache
from itertools import cycle

import numpy as np
import openpyxl
import pytest

import rbfstudio as rbf
from rbfstudio.core.curves import Curves
from rbfstudio.core.group import UnitGroup
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import OUTPUT_TOLERANCE, Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.scaling import fit_encoder
from rbfstudio.data.sources import as_table
from rbfstudio.errors import collecting_warnings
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
    """A model, and rows to predict. `rows` maps each input column to a list, with None for a missing value."""

    model: rbf.Model
    rows: dict

    def check(self, answer):
        """Assert that an export's (predictions, probabilities) are the model's own. Text is an export's error."""
        assert isinstance(answer, tuple), answer
        predicted, probabilities = answer
        tolerance = (
            OUTPUT_TOLERANCE if self.model.network.uses_float32 else 1e-7
        )  # The model itself may work in float32.
        with collecting_warnings():
            expected = self.model.predict(self.rows)
            assert np.shape(predicted) == expected.shape
            if self.model.classes is None:
                scale = self.model.network.target_std
                if link := self.model.network.link:
                    scale = scale * np.where(link.is_exponential, expected + link.shift, 1)
                assert (abs(np.array(predicted) - expected) <= tolerance * scale + 1e-13).all()
            else:
                assert np.array(predicted).tolist() == expected.tolist()
                np.testing.assert_allclose(probabilities, self.model.predict_proba(self.rows), rtol=0, atol=tolerance)


def find_program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed: sh scripts/system-packages.sh exports")


def to_number(cell):
    """Convert a date to days since 1970, and None to NaN."""
    if isinstance(cell, date):
        return (datetime.fromisoformat(str(cell)) - datetime(1970, 1, 1)).total_seconds() / 86400
    return np.nan if cell is None else cell


def export(model, path):
    """Export a model without the warning that its centres are training rows."""
    rbf.export_model(replace(model, notes=()), path)


def run_python(cases, folder):
    jobs = []
    for i, case in enumerate(cases):
        export(case.model, folder / f"{i}.py")
        jobs.append((str(folder / f"{i}.py"), case.rows))
    done = subprocess.run(
        [sys.executable, "-I", "-c", RUN_PYTHON], input=pickle.dumps(jobs), stdout=subprocess.PIPE, check=True
    )
    return pickle.loads(done.stdout)


def read_legend(source):
    """Read each input's and output's name and level codes from the C file's opening comment."""
    entries = {"inputs": [], "outputs": []}
    for side, code, text in re.findall(r'^ \* +(?:(\w+)\[\d+\] |(\d+) =) ("(?:\\.|[^"\\])*")', source, re.MULTILINE):
        if side:
            entries[side].append((json.loads(text), codes := {}))
        else:
            codes[json.loads(text)] = int(code)
    return entries["inputs"], entries["outputs"]


def to_c_input(cell, codes):
    if codes:
        spelling = str(cell).lower() if isinstance(cell, bool) else str(cell)
        return codes.get(spelling, -1)
    return np.nan if isinstance(cell, str) else to_number(cell)


def run_c(cases, folder):
    for i, case in enumerate(cases):
        source, labels = folder / f"{i}.c", case.model.classes
        export(case.model, source)
        command = [find_program("cc"), *STRICT, "-O1", "-shared", "-fPIC", source, "-o", folder / f"{i}.so", "-lm"]
        if (built := subprocess.run(command, capture_output=True, text=True)).returncode:
            yield built.stderr
            continue
        library = ctypes.CDLL(folder / f"{i}.so")
        inputs, outputs = read_legend(source.read_text(encoding="utf-8"))
        columns = [[to_c_input(cell, codes) for cell in case.rows[name]] for name, codes in inputs]
        rows = np.column_stack(columns).astype(float)
        _, class_codes = outputs[0]
        answers = np.empty((len(rows), len(outputs)))
        probabilities = np.empty((len(rows), len(class_codes)))
        for row, answer, row_probabilities in zip(rows, answers, probabilities, strict=True):
            library.rbf_predict(row.ctypes, answer.ctypes)
            if labels is not None:
                library.rbf_probabilities(row.ctypes, row_probabilities.ctypes)
        answers = answers[:, 0] if len(outputs) == 1 else answers
        yield (answers, None) if labels is None else (labels[answers.astype(int)], probabilities)


def run_onnx(cases, folder):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    for i, case in enumerate(cases):
        export(case.model, path := folder / f"{i}.onnx")
        onnx.checker.check_model(path, full_check=True)
        session = runtime.InferenceSession(path)
        if [tensor.name for tensor in session.get_inputs()] == ["inputs"]:
            feed = {"inputs": np.array([list(map(to_number, cells)) for cells in case.rows.values()], float).T}
        else:
            feed = {
                tensor.name: np.array([["" if cell is None else str(cell)] for cell in case.rows[tensor.name]], object)
                if tensor.type == "tensor(string)"
                else np.array([[to_number(cell)] for cell in case.rows[tensor.name]], float)
                for tensor in session.get_inputs()
            }
        predicted, *probabilities = session.run(None, feed)
        yield predicted, probabilities[0] if probabilities else None


def recalculate_workbooks(paths):
    """Recalculate workbooks in LibreOffice, and return them with their values."""
    folder = paths[0].parent
    command = [find_program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    subprocess.run(
        [*command, "--convert-to", "xlsx", "--outdir", folder / "done", *paths], check=True, stdout=subprocess.DEVNULL
    )
    return [openpyxl.load_workbook(folder / "done" / path.name, data_only=True) for path in paths]


def run_workbook(cases, folder):
    paths = [folder / f"{i}.xlsx" for i in range(len(cases))]
    for case, path in zip(cases, paths, strict=True):
        path.write_bytes(workbook.render(case.model, rows=len(next(iter(case.rows.values()))) + 1))
        book = openpyxl.load_workbook(path)
        for column, cells in enumerate(case.rows.values(), 1):
            for row, value in enumerate(cells, 2):
                cell = book["Predict"].cell(row, column)
                cell.value = value
                if isinstance(value, str):
                    cell.data_type = "s"
        book.save(path)
    for case, book in zip(cases, recalculate_workbooks(paths), strict=True):
        *rows, empty = (row[len(case.rows) :] for row in book["Predict"].iter_rows(min_row=2, values_only=True))
        checks = next(cells for name, *cells in zip(*book["Check"].values, strict=True) if name == "check")
        outputs = len(case.model.target.outputs)
        if checks != ["ok"] * workbook.CHECK_ROWS or empty[0]:
            yield f"The checks say {checks}, and an empty row {empty[0]}."
        elif case.model.classes is None:
            yield [row[:outputs] if outputs > 1 else row[0] for row in rows], None
        else:
            yield [row[0] for row in rows], [row[1 : 1 + outputs] for row in rows]


RUNNERS = {".py": run_python, ".c": run_c, ".xlsx": run_workbook, ".onnx": run_onnx}


@pytest.fixture(params=RUNNERS)
def agree(request, tmp_path):
    """A function that asserts that one format gives the model's own answers, for each named (model, rows)."""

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
    return recalculate_workbooks


def make_shop_table(rows, shops):
    """Columns that give every kind of derived input, with gaps in each, and a code for a missing value."""
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.lognormal(3, 1, rows).tolist(),
        "when": [datetime(2020, 1, 1) + timedelta(minutes=int(m)) for m in rng.integers(0, 10**6, rows)],
        "shop": [f"s{i % shops}" if i % 4 else f"s{8 + i % 3}" for i in rng.permutation(rows)],
        "site": rng.choice(["north", "south", "NE"], rows).tolist(),
        "fee": [5.0] * rows,
        "member": ["yes"] * rows,
    }
    for i, cells in enumerate(columns.values()):
        cells[i::13] = [None] * len(cells[i::13])
    columns["age"][6::40] = [-999.0] * len(columns["age"][6::40])
    columns["shop"][7] = "a rare one"
    return columns


def make_groups(x, sizes, ramps, dimensions, bases):
    """Groups with ramps and a projection, which share equal curves, and then one of each other shape."""
    rng, n_inputs = np.random.default_rng(0), x.shape[1]

    def centres(count):
        return x[rng.integers(len(x), size=count)] + rng.normal(0, 0.1, (count, n_inputs))

    inputs, low = rng.integers(n_inputs, size=ramps), rng.normal(size=ramps)
    for size, basis in zip(sizes, cycle(bases)):
        projection = rng.normal(size=(ramps, dimensions)) / np.sqrt(ramps * dimensions)
        curves = Curves.ramps(inputs.copy(), low.copy(), low + 0.7)
        yield UnitGroup(centres(size), rng.uniform(0.2, 0.5, size), basis, projection, curves)
    bounds = np.array([[-np.inf, -1, -np.inf], [np.inf, np.inf, 0.5]])
    bent = Curves(np.array([0, 0, 2]), *bounds, np.array([0.2, 0, 0]), np.array([0.5, 0, 2]))
    yield UnitGroup(centres(6), np.where(np.tile(np.eye(3), (2, 1)), 0.8, np.inf), bases[1], None, bent)
    yield UnitGroup(centres(0), np.ones(0), bases[0])
    yield UnitGroup(centres(1), np.full(1, 3.0), bases[2])
    yield UnitGroup(centres(3), np.array([[1e-6, np.inf], [1, 2], [np.inf, 1]]), bases[0], np.eye(n_inputs, 2))


def make_rich_model(classes=0, rows=400, shops=50, sizes=(5, 9), ramps=12, dimensions=3):
    """Build a model with derived inputs, groups, curves and, for numbers, a link. Return it with some rows for it."""
    rng, columns = np.random.default_rng(0), make_shop_table(rows, shops)
    y = np.array(list("abcdefgh"))[np.arange(rows) % classes] if classes else rng.normal(size=(rows, 3))
    table = as_table(columns)
    for column in table.columns:
        table = table.with_column(replace(column, role="input", reason="chosen"))
    dataset = make_dataset(table, y, None, None)
    encoder, _ = fit_encoder(dataset, "warped", derive=True)
    x, outputs = encoder.encode(dataset.values), len(dataset.target.outputs)

    models = [
        rbf.train(table, y, preset="classic", units=2, basis=name)
        for name in ("gaussian", "matern", "inverse_quadratic")
    ]
    bases = [model.network.hidden.bases[0] for model in models]
    hidden = HiddenLayer(tuple(make_groups(x, sizes, ramps, dimensions, bases)))
    tail = PolynomialTail("linear", x.shape[1])
    coefficients = rng.normal(size=(len(hidden) + tail.n_columns, outputs)) / np.sqrt(len(hidden))
    coefficients[hidden.slices[0], 1:] = 0
    coefficients[-1] -= np.median(Network(hidden, tail, coefficients.copy(), np.ones(outputs)).sums(x[:12]), axis=0)
    link = Link(np.array([True, False, True]), np.array([2.0, 0, 0]), np.array([-1.0, 0, -np.inf]))
    network = Network(hidden, tail, coefficients, np.ones(outputs), *((1.5, None) if classes else (None, link)))
    domain = TrainingDomain.from_rows(hidden.centres, x)
    model = replace(
        models[0], network=network, encoder=encoder, domain=domain, recipe=replace(models[0].recipe, basis=None)
    )
    new_rows = {name: cells[:12] for name, cells in columns.items()}
    new_rows["shop"][8:11] = "unseen", max(encoder.fields[2].levels), "s9"
    new_rows["site"][9], new_rows["member"][10], new_rows["fee"][11] = "east", "no", 7.0
    return model, new_rows


@pytest.fixture(scope="session")
def rich_model():
    return cache(make_rich_model)
