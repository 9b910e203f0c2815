"""A small sound file of every format that is read."""

import zipfile
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse

from rbfstudio.core.editing.unit_edits import resize_unit
from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import dataset_from_table
from rbfstudio.data.inference.roles import infer_table, with_targets
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.evaluation.splits import Split
from rbfstudio.export.report.summary import save_with_summary, summarise
from rbfstudio.model.recipe import Recipe
from rbfstudio.project import backups
from rbfstudio.project.manual_edits import ManualEdit
from rbfstudio.project.records import save_project
from rbfstudio.project.state import Document, State
from rbfstudio.views.readout import Readout

TESTS = Path(__file__).parents[1]


def write_seeds(folder):
    for name, content in _texts().items():
        (folder / name).write_bytes(content)
    _write_binaries(folder)
    _write_archives(folder)


def plant(rows):
    rng = np.random.default_rng(rows)
    flow = rng.uniform(-2, 2, rows).round(3)
    return pl.DataFrame(
        {
            "flow": flow,
            "count": rng.integers(0, 2000, rows),
            "day": [date(2024, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 300, rows)],
            "site": rng.choice(["north", "Zürich", "a, b"], rows),
            "amount": np.sin(flow).round(3),
            "grade": np.where(flow > 0, "high", "low"),
        }
    )


def _texts():
    """polars reads those of over 200 lines, and Python the others."""
    short, long = plant(12), plant(230)
    german = {"separator": ";", "decimal_comma": True, "date_format": "%d.%m.%Y"}
    words = short.drop("site")
    tabbed = words.write_csv(separator="\t", include_header=False)

    def aligned(frame):
        return "".join("".join(f"{cell!s:>12}" for cell in row) + "\n" for row in [frame.columns, *frame.rows()])

    texts = {
        "plain.csv": short.write_csv(),
        "long.csv": long.write_csv(),
        "long-german.csv": long.write_csv(**german),
        "titled.csv": f"Plant report\n# by the lab\n\n{short.write_csv(quote_style='always')}\nTotal,5,,,3,\n",
        "ragged.csv": long.write_csv().replace(",low\n", "\n", 3),
        "aligned.txt": aligned(short),
        "long-aligned.txt": aligned(long.drop("site")),
        "bare.data": words.write_csv(separator="|", include_header=False),
        "cells.pasted": "mass\tcost\twhen\n"
        + "".join(f"{i}.5 kg\t${i},200\t{i}/4/24 9:0{i} PM\n" for i in range(1, 9)),
        "orange.tab": "\t".join(words.columns) + "\nc\tc\tt\tc\thigh low\n\tmeta\t\t\tclass\n" + tabbed,
        "dense.arff": "@relation r\n@attribute flow real\n@attribute 'a count' integer\n@attribute day date\n"
        "@attribute amount numeric\n@attribute grade {high,low}\n@data\n" + tabbed.replace("\t", ","),
        "sparse.arff": "@relation r\n@attribute a real\n@attribute b string\n@attribute c {x,y}\n@data\n"
        "{0 1.5,2 y}\n{1 'p q'}\n{0 ?,2 y}\n{0 4}\n",
        "sparse.libsvm": "".join(f"{i % 2} qid:1 {i}:0.{i} 12:-{i}e2 # row\n" for i in range(1, 9)),
    }
    return {name: text.encode() for name, text in texts.items()} | {
        "german.csv": short.write_csv(**german, line_terminator="\r\n").encode("cp1252"),
        "wide.tsv": short.write_csv(separator="\t").encode("utf-16"),
        "japanese.csv": short.write_csv().replace("Zürich", "東京都の工場").encode("cp932"),
    }


def _write_binaries(folder):
    frame = plant(12)
    write_frame(frame, folder / "book.xlsx")
    (folder / "old.xls").write_bytes((TESTS / "data/readers/files/plant.xls").read_bytes())
    _write_opendocument(frame, folder / "book.ods")
    frame.write_parquet(folder / "packed.parquet")
    frame.with_columns(pair=pl.concat_list("flow", "amount")).write_parquet(
        folder / "plain.parquet", compression="uncompressed"
    )
    x, y = frame["flow", "count"].to_numpy(), frame["amount"].to_numpy()
    scipy.io.savemat(folder / "plain.mat", {"X": x, "species": frame["grade"].to_numpy(), "s": {"y": y}})
    scipy.io.savemat(folder / "sparse.mat", {"X": scipy.sparse.csc_array(x), "y": y})
    scipy.io.savemat(folder / "packed.mat", {"X": x, "y": y}, do_compression=True)
    scipy.io.savemat(folder / "old.mat", {"X": x, "y": y}, format="4")
    for file in folder.glob("[ps]*.mat"):  # Without the time of writing, so that a case can be repeated.
        file.write_bytes(b"MATLAB 5.0".ljust(116) + file.read_bytes()[116:])


def _write_opendocument(frame, path):
    def cell(value):
        kind = "string" if isinstance(value, str) else "date" if isinstance(value, date) else "float"
        typed = {"string": "", "date": f' office:date-value="{value}"', "float": f' office:value="{value}"'}[kind]
        start = f'<table:table-cell table:number-columns-repeated="1" office:value-type="{kind}"{typed}>'
        return f'{start}<text:p>{value}<text:s text:c="1"/></text:p></table:table-cell>'

    rows = "".join(
        f'<table:table-row table:number-rows-repeated="1">{"".join(map(cell, row))}</table:table-row>'
        for row in [frame.columns, *frame.rows()]
    )
    sheet = f'<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml", f"<office:document-content><office:body>{sheet}</office:body></office:document-content>"
        )


def _write_archives(folder):
    def trained(state):
        run = run_steps(state.train())
        score = replace(run.score, training_time=0.5, prediction_time=0.5)
        advice = Diagnosis("few", "Too few units.", "Use more", {"units": 5}, ("count",))
        return replace(state, run=replace(run, score=score, seconds=1.0, diagnoses=(advice,)))

    table = infer_table(plant(24))
    costs = {dataset_from_table(table).target.outputs[0]: 3}
    recipe = Recipe("quick", units=4, costs=costs)
    classes = trained(State(table, recipe, split=Split(test=infer_table(plant(10)), file="test.csv")))
    edited = run_steps(ManualEdit(classes).finish(lambda network: resize_unit(network, 0, 2)))
    save_project(folder / "classes.rbf", replace(classes, run=edited, readout=Readout(True, 0.5)), [classes.run])
    recipe = Recipe("classic", units=3, tail="linear", scale="warped", basis="multiquadric:c=2")
    numbers = trained(State(with_targets(table, ["amount", "count"]), recipe, split=Split(folds=2)))
    backups.save_backup(folder / "backup.rbf", Document(numbers, source=Path("/plant.csv")))
    for name, state in (("classifier", classes), ("regressor", numbers)):
        save_with_summary(
            state.run.model, summarise(state.run.model, state.run.score, state.table), folder / f"{name}.rbf"
        )
    for name in ("refined-1.rbf", "intervals-2.rbf", "costs-2.rbf"):
        (folder / name).write_bytes((TESTS / "project/formats" / name).read_bytes())
