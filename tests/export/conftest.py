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
from typing import NamedTuple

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
from rbfstudio.export.symbolic.ranges import list_input_warnings, list_output_warnings
from rbfstudio.export.workbook import writer as workbook
from rbfstudio.model.intervals import DEFAULT_LEVEL, ErrorScale, Intervals, RampSum

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
LIBRARY = ["-shared"] if sys.platform == "win32" else ["-shared", "-fPIC"]
RUN_PYTHON = """
import pickle, runpy, sys, warnings
sys.modules.update(dict.fromkeys(["rbfstudio", "scipy", "sympy", "polars", "pandas"]))
warnings.simplefilter("error", RuntimeWarning)
answers = []
for file, rows, level in pickle.load(sys.stdin.buffer):
    try:
        module, probabilities, bounds = runpy.run_path(file), None, None
        if "predict_proba" in module:
            probabilities = module["predict_proba"](rows)
        elif "_compute_bounds" in module:
            bounds = module["predict_interval"](rows, level)
        answers.append((module["predict"](rows), probabilities, bounds, module["range_warnings"](rows)))
    except Exception as error:
        answers.append(repr(error))
pickle.dump(answers, sys.stdout.buffer)
"""


class Answer(NamedTuple):
    """What an export says of some rows. Each row's warnings are joined by semicolons."""

    predicted: object
    probabilities: object
    bounds: object
    warnings: list


def list_range_warnings(texts):
    return [[part for part in (text or "").split("; ") if "training range" in part] for text in texts]


@dataclass
class Case:
    """A model, and rows to predict. `rows` maps each input column to a list, with None for a missing value."""

    model: rbf.Model
    rows: dict
    level: float = DEFAULT_LEVEL

    def check(self, answer):
        """Assert that an export's `Answer` is the model's own. Text is an export's error."""
        assert isinstance(answer, tuple), answer
        predicted, probabilities, bounds, warnings = answer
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
            annotated = self.model.annotate(self.rows)
            expected_warnings = annotated.get_column("warning", default=[None] * len(annotated))
            assert list_range_warnings(warnings) == list_range_warnings(expected_warnings)
            assert (bounds is None) == (self.model.intervals is None)
            if bounds is not None:
                ends, draws = self.model.predict_interval(self.rows, self.level), self.model.intervals.scale.draws
                assert np.shape(bounds) == ends.shape
                tolerance = OUTPUT_TOLERANCE if draws and draws.uses_float32 else tolerance
                errors = abs(np.array(bounds) - ends).max(axis=-1)
                assert (errors <= tolerance * (scale + np.diff(ends)[..., 0]) + 1e-13).all()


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
        jobs.append((str(folder / f"{i}.py"), case.rows, case.level))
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
        source = folder / f"{i}.c"
        export(case.model, source)
        command = [find_program("cc"), *STRICT, "-O1", *LIBRARY, source, "-o", folder / f"{i}.so", "-lm"]
        if (built := subprocess.run(command, capture_output=True, text=True)).returncode:
            yield built.stderr
            continue
        library = ctypes.CDLL(str(folder / f"{i}.so"))
        inputs, outputs = read_legend(source.read_text(encoding="utf-8"))
        columns = [[to_c_input(cell, codes) for cell in case.rows[name]] for name, codes in inputs]
        rows = np.column_stack(columns).astype(float)
        yield call_c(library, case, rows, len(outputs))


def call_c(library, case, rows, n_outputs):
    labels, answers = case.model.classes, np.empty((len(rows), n_outputs))
    probabilities = np.empty((len(rows), len(case.model.target.labels)))
    bounds = np.empty((len(rows), 2, n_outputs))
    marks = np.zeros((len(rows), rows.shape[1] + n_outputs), np.intc)
    for i, row in enumerate(rows):
        library.rbf_predict(row.ctypes, answers[i].ctypes)
        count = library.rbf_check_inputs(row.ctypes, marks[i].ctypes)
        assert count == library.rbf_check_inputs(row.ctypes, None)
        if labels is None:
            count += library.rbf_check_outputs(answers[i].ctypes, marks[i, len(row) :].ctypes)
            ends = bounds[i, 0].ctypes, bounds[i, 1].ctypes
            assert library.rbf_predict_interval(row.ctypes, ctypes.c_double(90), *ends) == 0
            assert np.isnan(bounds[i]).all()
            has_intervals = library.rbf_predict_interval(row.ctypes, ctypes.c_double(case.level), *ends)
            assert has_intervals == np.isfinite(bounds[i]).all()
        else:
            library.rbf_probabilities(row.ctypes, probabilities[i].ctypes)
        assert count == marks[i].sum()
    together = np.empty_like(answers)
    library.rbf_predict_batch(rows.ctypes, ctypes.c_size_t(len(rows)), together.ctypes)
    np.testing.assert_allclose(together, answers, rtol=1e-7, atol=1e-7)
    warnings = join_marked(list_input_warnings(case.model) + list_output_warnings(case.model), marks)
    if labels is not None:
        return Answer(labels[answers[:, 0].astype(int)], probabilities, None, warnings)
    bounds = drop_lone_target(bounds.swapaxes(1, 2)) if has_intervals else None
    return Answer(drop_lone_target(answers), None, bounds, warnings)


def join_marked(texts, marks):
    return ["; ".join(texts[i] or "no training range" for i in np.flatnonzero(row)) for row in marks]


def drop_lone_target(array):
    return array[:, 0] if array.shape[1] == 1 else array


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
        results, metadata = session.run(None, feed), session.get_modelmeta().custom_metadata_map
        # An input may have taken an output's name, which then ends in a number.
        named = {
            re.sub(r"_2$", "", tensor.name): array for tensor, array in zip(session.get_outputs(), results, strict=True)
        }
        texts = json.loads(metadata["input_warnings"]) + json.loads(metadata["prediction_warnings"])
        marks = np.column_stack([named[name] for name in ("inputs_outside", "prediction_outside") if name in named])
        bounds = (
            np.stack([named["prediction_low"], named["prediction_high"]], -1) if "prediction_low" in named else None
        )
        yield Answer(results[0], results[1] if "probabilities" in named else None, bounds, join_marked(texts, marks))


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
        if case.model.intervals:
            ((sheet, address),) = book.defined_names["interval_level"].destinations
            book[sheet][address] = case.level
        book.save(path)
    for case, book in zip(cases, recalculate_workbooks(paths), strict=True):
        headings, *rows, empty = (row[len(case.rows) :] for row in book["Predict"].values)
        checks = next(cells for name, *cells in zip(*book["Check"].values, strict=True) if name == "check")
        outputs = len(case.model.target.outputs)
        if checks != ["ok"] * workbook.CHECK_ROWS or empty[0]:
            yield f"The checks say {checks}, and an empty row {empty[0]}."
        elif case.model.classes is None:
            bounds = None
            if headings[outputs + 1]:
                ends = np.array([row[outputs + 1 : 3 * outputs + 1] for row in rows])
                bounds = drop_lone_target(ends.reshape(len(rows), outputs, 2))
            predicted = drop_lone_target(np.array([row[:outputs] for row in rows]))
            yield Answer(predicted, None, bounds, [row[outputs] for row in rows])
        else:
            probabilities, warnings = [row[1 : 1 + outputs] for row in rows], [row[1 + outputs] for row in rows]
            yield Answer([row[0] for row in rows], probabilities, None, warnings)


RUNNERS = {".py": run_python, ".c": run_c, ".xlsx": run_workbook, ".onnx": run_onnx}


@pytest.fixture(params=RUNNERS)
def agree(request, tmp_path):
    """A function that asserts that one format gives the model's own answers, for each named (model, rows)."""

    def agree(named, level=DEFAULT_LEVEL):
        cases = [Case(*pair, level) for pair in named.values()]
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


def make_intervals(x, bases):
    """Intervals for three targets with every part: ignored inputs, a network of draws, and limits on either side."""
    rng, n_inputs = np.random.default_rng(0), x.shape[1]

    def ramps(columns, count):
        low = rng.normal(size=count)
        return RampSum(rng.integers(columns, size=count), low, low + 1.5, rng.normal(0, 0.2, (count, 3)))

    hidden = HiddenLayer(tuple(make_groups(x, (3, 2), 4, 2, bases)))
    draws = Network(hidden, PolynomialTail("bias", n_inputs), rng.normal(0, 0.1, (len(hidden) + 1, 6)), np.ones(6))
    widths = np.where(np.arange(n_inputs) % 3, 6.0, np.inf)
    noise = np.full(3, -1.0), ramps(n_inputs, 9), ramps(3, 4)
    scale = ErrorScale(rng.random(3), *noise, x[:5] + 0.1, widths, ramps(1, 3), draws, rng.random((6, 3)))
    factors = np.cumsum(rng.random((4, 3, 2)), axis=0) * [-1, 1]
    limits = np.array([[-0.9, np.inf], [0.1, 0.6], [-np.inf, 1.5]])
    return Intervals(scale, np.array([0, 0.5, 0.8, 0.95]), factors, limits, rows=100)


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
    model = replace(model, intervals=None if classes else make_intervals(x, bases))
    new_rows = {name: cells[:12] for name, cells in columns.items()}
    new_rows["shop"][8:11] = "unseen", max(encoder.fields[2].levels), "s9"
    new_rows["site"][9], new_rows["member"][10], new_rows["fee"][11] = "east", "no", 7.0
    return model, new_rows


@pytest.fixture(scope="session")
def rich_model():
    return cache(make_rich_model)
