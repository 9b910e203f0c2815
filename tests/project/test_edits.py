import contextlib
import datetime
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.inference.roles import infer_table
from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.model.recipe import Recipe
from rbfstudio.project import clipboard, edits
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project
from rbfstudio.project.records import save_project
from rbfstudio.project.sorting import SortFilter, find_first_match
from rbfstudio.project.state import Document, State
from rbfstudio.views.scene import build_scene

TEXTS = [
    "",
    "7",
    "-2.5",
    "1e300",
    "NA",
    "true",
    "pear",
    " two words ",
    "=1+1",
    'a "b"\tc\nd',
    "2024-02-29",
    "2024-02-29 13:05",
]


@pytest.fixture
def table():
    days = [datetime.date(2020, 1, day) for day in (3, 1, 2)]
    frame = {"n": [3, None, 1], "f": [0.5, 1.25, -1.0], "ok": [True, False, None], "day": days, "c": ["b", "A", "=b"]}
    return infer_table(pl.DataFrame(frame).with_columns(small=pl.Series([1, 2, 5], dtype=pl.UInt8)))


def random_edit(table, rng):
    name, text = str(rng.choice(table.frame.columns)), str(rng.choice(TEXTS))
    rows = rng.permutation(len(table))[: rng.integers(1, 3)]
    options = [
        lambda: edits.set_cells(table, rows, name, [text]),
        lambda: edits.set_cells(table, [len(table)], name, [text]),
        lambda: edits.insert_rows(table, rng.integers(len(table) + 1), 2),
        lambda: edits.delete_rows(table, rows),
        lambda: edits.reorder_rows(table, rng.permutation(len(table))),
        lambda: edits.insert_column(table, rng.integers(len(table.columns) + 1)),
        lambda: edits.delete_columns(table, [name]),
        lambda: edits.rename_column(table, name, rng.choice([text, "^.*$", "*"])),
        lambda: edits.set_role(table, name, rng.choice(["input", "target", "ignored"])),
        lambda: edits.set_kind(table, name, rng.choice(["number", "category", "date", "text"])),
        lambda: clipboard.paste(table, f"1\t{text}\n2\t3", rows, table.frame.columns[-2:]),
    ]
    return options[rng.integers(len(options))]()


def snapshot(table):
    return table.frame.rows(), table.frame.schema, table.columns, table.task


@pytest.mark.parametrize("seed", range(25))
def test_any_edits_can_be_shown_saved_undone_and_redone(table, seed, tmp_path):
    rng, project = np.random.default_rng(seed), Project(Document(State(table, Recipe())))
    history = [snapshot(table)]
    for _ in range(40):
        with contextlib.suppress(StudioError), collecting_warnings():
            project.edit_table("Edit", random_edit(project.state.table, rng))
        now = project.state.table
        if len(project.undo_stack) == len(history):
            history.append(snapshot(now))
        assert now.frame.columns == [column.name for column in now.columns]
        assert all(now.frame[c.name].dtype.is_numeric() for c in now.columns if c.kind == "number")
        assert len(build_scene(now, now.task, None).values) == len(now)
    save_project(tmp_path / "p.rbf", project.state, [])
    assert snapshot(open_document(tmp_path / "p.rbf").state.table) == history[-1]
    for expected in reversed(history[:-1]):
        project.undo()
        assert snapshot(project.state.table) == expected
    for expected in history[1:]:
        project.redo()
        assert snapshot(project.state.table) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("n", "2,5", [2.5, None, 1]),
        ("small", "-300", [-300, 2, 5]),
        ("f", "n/a", [None, 1.25, -1]),
        ("c", "NA", ["NA", "A", "=b"]),
        ("ok", "FALSE", [False, False, None]),
        ("ok", "maybe", ["maybe", "false", None]),
    ],
)
def test_a_typed_cell_is_read_by_its_column(table, name, text, expected):
    assert edits.set_cells(table, [0], name, [text]).frame[name].to_list() == expected


@pytest.mark.filterwarnings("ignore:The first line repeats")
def test_what_is_copied_pastes_back_the_same_and_holds_no_formula(table):
    text = clipboard.format_cells(table.frame, names=True)
    assert "\t=" not in text
    pasted = clipboard.paste(table, text, np.empty(0, int), table.frame.columns)
    assert pasted.frame.rows() == table.frame.rows() * 2


def test_one_pasted_cell_fills_the_selection_and_a_wide_paste_adds_columns(table):
    assert clipboard.paste(table, "9\n", np.array([2, 0]), ["n", "f"], (2, 2)).frame[:, :2].rows() == [
        (9, 9),
        (None, 1.25),
        (9, 9),
    ]
    assert clipboard.paste(table, "1\tx", np.array([0]), ["small"]).frame.row(0)[-2:] == (1, "x")


def test_changing_a_kind_says_what_it_loses(table):
    mixed = edits.set_cells(table, [0], "c", ["4"])
    with collecting_warnings() as warnings:
        assert edits.set_kind(mixed, "c", "number").frame["c"].to_list() == [4, None, None]
    assert warnings[0].startswith("2 cells of 'c'")
    with pytest.raises(StudioError, match="No cell"):
        edits.set_kind(table, "c", "number")


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        ("B", [4, -1, 4]),
        ("1.2", [-1, 1, -1]),
        ("n >= 3", [0, -1, -1]),
        ("n=", [-1, 0, -1]),
        ("C != a", [4, -1, 4]),
        ("day < 2 Jan 2020", [-1, 3, -1]),
        ("f > x", [-1] * 3),
    ],
)
def test_a_query_finds_the_first_matching_column_of_each_row(table, query, columns):
    assert find_first_match(table.frame.get_columns(), query).tolist() == columns


def test_missing_values_sort_last_either_way(table):
    orders = [
        SortFilter("n", descending).compute_order(table.frame.get_columns()).tolist() for descending in (False, True)
    ]
    assert orders == [[2, 0, 1], [0, 2, 1]]


@pytest.fixture
def european_file(tmp_path):
    rows = "".join(f"03/{day}/2024;{day},5 kg;1.{day};{day}.25\n" for day in range(10, 29))
    (tmp_path / "old.csv").write_text("day;mass;code;y\n" + rows)
    return tmp_path / "old.csv"


def test_typed_cells_follow_the_format_of_their_file_or_are_refused(european_file, table):
    read = rbf.read_table(european_file)
    assert edits.set_cells(read, [0], "day", ["03/04/2024"]).frame[0, "day"] == datetime.date(2024, 3, 4)
    assert edits.set_cells(read, [0], "mass", ["1,250"]).frame[0, "mass"] == 1.25
    for name, text in (("day", "03/04/2024"), ("f", "1,250")):
        with pytest.raises(StudioError, match="could"):
            edits.set_cells(table, [0], name, [text])


@pytest.mark.filterwarnings("ignore:.*centres are themselves training rows")
def test_new_rows_follow_the_format_of_the_training_file(european_file, tmp_path):
    rbf.train(european_file, preset="classic").save(tmp_path / "m.rbf")
    model, row = rbf.load(tmp_path / "m.rbf"), {"day": ["03/12/2024"], "mass": ["12,5 kg"], "code": [1.12]}
    assert model.annotate(row)[0, "day"] == datetime.date(2024, 3, 12)
    with pytest.raises(StudioError, match=r"'mass' is in g .* learned it in kg"):
        model.predict(row | {"mass": ["500 g"]})


def test_numbers_that_become_labels_are_spelled_as_in_the_file(european_file):
    assert edits.set_kind(rbf.read_table(european_file), "code", "category", european_file).frame[0, "code"] == "1.10"


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: edits.insert_rows(table, 3, 2),
        lambda table: edits.delete_rows(table, [4, 0, 2]),
        lambda table: edits.reorder_rows(table, np.roll(np.arange(len(table)), 5)),
    ],
)
def test_a_note_stays_with_its_rows(edit):
    table = infer_table(pl.DataFrame({"x": np.arange(9) / 2, "y": np.arange(9) ** 0.5}))
    edited = edit(replace(table, notes=(Note("failed-cells", "Two runs failed.", column="y", rows=np.array([2, 7])),)))
    assert sorted(edited.frame["x"][edited.notes[0].rows]) == sorted({1.0, 3.5} & set(edited.frame["x"]))
