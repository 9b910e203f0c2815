"""Guessing a column's kind, and parsing numbers and dates."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest

from rbfstudio.data.inference.kinds import convert_cells, is_missing_marker
from rbfstudio.data.inference.roles import infer_table


def infer(cells):
    """Infer one column's kind. Return it, the converted cells, and the notes as one text."""
    table = infer_table(pl.DataFrame({"c": cells}))
    return table.columns[0].kind, table.frame["c"].to_list(), " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "number"),
    {
        " 12 ": 12,
        "3504.": 3504.0,
        "1e-3": 0.001,
        "1.5D+02": 150.0,
        "1,5": 1.5,
        "0,125": 0.125,
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1.234.567": 1234567,
        "12,34,567": 1234567,
        "1\u202f234,5": 1234.5,
        "1'234.5": 1234.5,
        "−3": -3,
        "(2.5)": -2.5,
        "2.5-": -2.5,
        "-$1,200.50": -1200.5,
        "3,50 €": 3.5,
        "12%": 0.12,
        "7 kg": 7,
        "１２": 12,
        **dict.fromkeys(["", "?", "NaN", "inf", "abc", "14.6 9", "1,2,3", "1.2.3", "3rd", "2024-01-31"]),
    }.items(),
)
def test_spellings_of_a_number(text, number):
    result = convert_cells(pl.Series([text]), "number").item()
    assert (result, type(result)) == (number, type(number))


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31.01.24",
        "1/31/24",
        "31 Jan 2024",
        "31-JAN-24",
        "31JAN2024",
        "31 January 2024",
        "January 31, 2024",
        "Jan 31 2024",
        "20240131",
        "45322",
    ],
)
def test_spellings_of_a_date(text):
    assert convert_cells(pl.Series([text]), "date").item() == date(2024, 1, 31)


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 14:05",
        "2024-01-31T14:05:00.000",
        "2024-01-31T14:05:00Z",
        "2024-01-31 15:05:00+01:00",
        "1/31/2024 2:05 PM",
    ],
)
def test_spellings_of_a_datetime(text):
    assert convert_cells(pl.Series([text]), "date").item() == datetime(2024, 1, 31, 14, 5)


def test_one_clear_date_decides_the_order_and_an_ambiguous_order_is_reported():
    assert infer(["03/04/2024", "03/14/2024"]) == ("date", [date(2024, 3, 4), date(2024, 3, 14)], "")
    assert infer(["3/4/2024", "14/3/2024"]) == ("date", [date(2024, 4, 3), date(2024, 3, 14)], "")
    assert "'03/04/2024' was read as 2024-04-03" in infer(["03/04/2024", "05/06/2024"])[2]
    assert "'3/4/2024' was read as 2024-03-04" in infer(["3/4/2024", "5/6/2024"])[2]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "?", "NA", "n/a", ""], "number", [1, None, None, None, None]),
        (["EU", "NA", " EU ", ""], "category", ["EU", "NA", "EU", None]),
        (["007", "12"], "category", ["007", "12"]),
        (["12345678901234567890", "1"], "category", ["12345678901234567890", "1"]),
        (["1234567890123456789", "1"], "number", [1234567890123456789, 1]),
        (["0", "1", "2", "0", "1"] * 4 + ["3+"] * 3, "category", ["0", "1", "2", "0", "1"] * 4 + ["3+"] * 3),
        (["1", "2", "A", "B"], "category", ["1", "2", "A", "B"]),
        (["3A", "4A"], "category", ["3A", "4A"]),
        (["1.2.3", "1.10.2"], "category", ["1.2.3", "1.10.2"]),
        (["TRUE", "false", None], "category", [True, False, None]),
        (["2024-01", "2024-02", "?"], "date", [date(2024, 1, 1), date(2024, 2, 1), None]),
        (["2024-01-31", "1 Feb 2024"], "date", [date(2024, 1, 31), date(2024, 2, 1)]),
        ([1.5, float("nan")], "number", [1.5, None]),
        ([Decimal("1.50")], "number", [1.5]),
        ([timedelta(minutes=1)], "number", [60]),
        ([time(10, 30)], "category", ["10:30:00"]),
        ([None, None], "category", [None, None]),
        (pl.Series(["a", ""], dtype=pl.Categorical), "category", ["a", None]),
        (pl.Series(["a", "b"], dtype=pl.Enum(["a", "b"])), "category", ["a", "b"]),
        ([[1], [2]], "text", ["[1]", "[2]"]),
    ],
)
def test_guessed_kind(cells, kind, values):
    assert infer(cells) == (kind, values, "")


def test_what_is_lost_or_doubtful_is_reported():
    kind, values, notes = infer(["1", "2", "x3", "4", "5", "?"])
    assert (kind, values) == ("number", [1, 2, None, 4, 5, None])
    assert "1 cell with no readable number, left as missing: row 3 ('x3')" in notes
    assert "row 2 ('inf')" in infer([1.0, float("inf")])[2]
    assert "'kg'" in infer(["1 kg", "2 kg"])[2]
    assert "'Oslo' with 'OSLO'" in infer(["Oslo", "OSLO"])[2]


def test_an_identifier_with_a_letter_is_not_a_damaged_number():
    cells = [*map(str, range(500, 509)), "C509"]
    assert infer_table(pl.DataFrame({"InvoiceNo": cells})).frame["InvoiceNo"].to_list() == cells


def test_a_cell_in_another_unit_is_not_taken_for_the_usual_one():
    assert infer(["1 kg", "2 kg", "3 kg", "4 kg", "500 g"])[1] == [1, 2, 3, 4, None]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([1, 2], "category", [1, 2]),
        ([1, 2], "text", ["1", "2"]),
        ([True, False], "number", [1, 0]),
        ([date(2024, 1, 31)], "category", ["2024-01-31"]),
        ([date(2024, 1, 31)], "number", [None]),
        ([1.5, 45322.5], "date", [None, datetime(2024, 1, 31, 12)]),
        (["soon", "2024-02-30", None], "date", [None, None, None]),
        (["007"], "number", [7]),
    ],
)
def test_convert(cells, kind, values):
    converted = convert_cells(pl.Series("c", cells), kind)
    assert (converted.name, converted.to_list()) == ("c", values)


def test_markers_for_missing_values():
    assert all(map(is_missing_marker, ["", " ", "?", "NA", " n/a ", "#N/A", "null"]))
    assert not any(map(is_missing_marker, ["0", "no", "-1"]))


@pytest.mark.parametrize(
    ("labels", "rows", "kind"), [(1000, 2000, "category"), (1500, 4000, "text"), (1500, 4500, "category")]
)
def test_thousands_of_labels_are_a_category_if_they_recur(labels, rows, kind):
    assert infer([f"shop {i % labels}" for i in range(rows)])[0] == kind
