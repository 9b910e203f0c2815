"""A .rbf file whose zip is sound, but whose values are not."""

import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.input_codes import DAY_SINE, GAP
from rbfstudio.export.report.summary import summarise
from rbfstudio.model import archive
from rbfstudio.project.files import open_document

FIXTURES = Path(__file__).parent / "formats"
MODEL, SCORE = "runs/0/model", "runs/0/score"


@pytest.fixture
def changed(tmp_path):
    def write(name, key, change, file="edited-1.rbf"):
        with archive.reading(FIXTURES / file) as reader:
            names = [member.removesuffix(".json") for member in reader.zip.namelist() if member.endswith(".json")]
            records = {name: reader.get(name) for name in names}
        records[name][key] = change(records[name][key]) if callable(change) else change
        with zipfile.ZipFile(tmp_path / "p.rbf", "w") as zip:
            for item in records.items():
                archive.Writer(zip).put(*item)
        return tmp_path / "p.rbf"

    return write


@pytest.mark.parametrize(
    ("name", "key", "change", "cause"),
    [
        ("rbf", "project", "other", "no record 'other'"),
        (MODEL, "group0_widths", lambda widths: widths * np.nan, "'group0_widths' holds NaN"),
        (MODEL, "group0_widths", lambda widths: widths * 0, "'group0_widths' holds NaN, or a number out of range"),
        (MODEL, "group0_centres", lambda centres: centres.astype(complex), "'group0_centres' holds the wrong type"),
        (
            MODEL,
            "group0_centres",
            lambda centres: centres * 1e200,
            "'group0_centres' holds NaN, or a number out of range",
        ),
        (MODEL, "coefficients", lambda weights: weights[1:], "'coefficients' has the shape"),
        (MODEL, "pivot", None, "the array 'pivot' is missing"),
        (MODEL, "sources", lambda sources: sources - 1, "'sources' holds a number out of range"),
        (MODEL, "codes", lambda codes: codes + 1, "the inputs do not fit their fields"),
        (MODEL, "reach", {}, "'reach' cannot be {}"),
        (MODEL, "tail", "long", "'tail' cannot be 'long'"),
        (MODEL, "fields", lambda fields: [fields[0] | {"name": 1}, *fields[1:]], "'name' cannot be 1"),
        (MODEL, "target", {"names": ["grade"], "labels": ["a", "a"]}, "'target' is not valid"),
        (MODEL, "notes", ["\ud800"], "is damaged"),
        (MODEL, "recipe", {"units": -1}, "'units' must be a whole number"),
        (MODEL, "recipe", {"costs": [1, 5]}, "a cost for each class by name"),
        (MODEL, "recipe", {"costs": {"other": 5}}, "named 'other'"),
        (MODEL, "recipe", {"costs": {"other": -5}}, "must be a number above 0"),
        (SCORE, "predicted", lambda places: places + 2, "'predicted' holds a number out of range"),
        (SCORE, "truth", lambda truth: truth[1:], "'truth' has the shape"),
        (SCORE, "probabilities", lambda chances: chances * 2, "'probabilities' holds NaN, or a number out of range"),
        (SCORE, "inputs", ["flow"], "'rises' has the shape"),
        ("project", "readout", {"threshold": "high"}, "'threshold' cannot be 'high'"),
        ("project", "revision", None, "'revision' cannot be None"),
        ("project", "table", lambda frame: frame.drop("flow"), "the column 'flow' is missing"),
        ("project", "table", lambda frame: frame.with_columns(flow="site"), "the number column 'flow' holds String"),
    ],
)
def test_the_file_and_its_fault_are_named(changed, name, key, change, cause):
    with pytest.raises(rbf.StudioError, match=r"p\.rbf") as raised:
        open_document(changed(name, key, change))
    assert cause in str(raised.value)


def test_the_numbers_of_a_score_s_groups_do_not_matter(changed):
    (run,) = open_document(changed(SCORE, "groups", lambda groups: groups + 2**60, "intervals-2.rbf")).runs
    assert str(run.score) == str(open_document(FIXTURES / "intervals-2.rbf").runs[0].score)


@pytest.mark.parametrize(
    ("name", "key", "change", "cause"),
    [
        (MODEL, "intervals_levels", lambda levels: levels[::-1], "do not rise"),
        (MODEL, "intervals_factors", lambda factors: -factors, "ends before it starts"),
        (MODEL, "intervals_limits", lambda limits: limits[:1], "'intervals_limits' has the shape"),
        (MODEL, "intervals_anchors", lambda anchors: anchors[:0], "'intervals_anchors' is empty"),
        (MODEL, "intervals_noise_by_input_columns", lambda columns: columns + 9, "out of range"),
        (MODEL, "intervals_draw_weights", lambda weights: weights[1:], "has the shape"),
        (MODEL, "intervals_log_noise", lambda noise: noise + 1e9, "interval for a typical row is not finite"),
        (SCORE, "intervals", [[0.9, [2, 2], [0, 0], [1, 1]]], "the record of the intervals"),
    ],
)
def test_damaged_intervals_are_named(changed, name, key, change, cause):
    with pytest.raises(rbf.StudioError, match=cause):
        open_document(changed(name, key, change, "intervals-2.rbf"))


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("groups", [], "'groups' is empty"),
        ("groups", lambda groups: groups[:-1], "'coefficients' has the shape"),
        ("groups", lambda groups: [groups[0] | {"curves": False}, *groups[1:]], "'group0_projection' has the shape"),
        ("groups", lambda groups: [*groups[:3], groups[3] | {"basis": 1}], "'basis' cannot be 1"),
        ("normalised", True, "a normalised network has several groups"),
        ("group0_inputs", lambda inputs: inputs + 1, "'group0_inputs' holds a number out of range"),
        ("group0_low", lambda low: low + 100, "'group0_low' is above 'group0_high'"),
        ("group1_low", lambda low: -low, "'group1_low' holds NaN, or a number out of range"),
        ("group1_softness", lambda softness: -softness, "'group1_softness' holds NaN"),
        ("group1_widths", lambda widths: widths * np.inf, "'group1_widths' holds NaN"),
        ("group2_widths", lambda widths: widths * np.nan, "'group2_widths' holds NaN"),
        ("link_is_exponential", [True, True], "the link does not fit the target"),
        ("link_shift", np.array([np.inf]), "'link_shift' holds NaN"),
        ("link_floor", np.array([np.inf]), "'link_floor' holds NaN"),
        ("level_scores0", lambda scores: scores[1:], "'level_scores0' has the shape"),
        ("level_scores0", lambda scores: scores * np.nan, "'level_scores0' holds NaN"),
        ("score_names", ["a"] * 9, "'score_names' does not fit the inputs"),
        ("codes", lambda codes: np.where(codes == GAP, DAY_SINE, codes), "the inputs do not fit their fields"),
    ],
)
def test_a_fault_in_a_group_a_link_or_a_derived_input_is_named(
    changed, train_grouped, sales, tmp_path, key, change, cause
):
    train_grouped(sales, "sold", derive=True).save(tmp_path / "m.rbf")
    with pytest.raises(rbf.StudioError, match=cause):
        rbf.load(changed("model", key, change, tmp_path / "m.rbf"))


def test_a_score_of_rows_beyond_the_table_is_refused(changed):
    with pytest.raises(rbf.StudioError, match="rows that the table does not have"):
        open_document(changed("project", "table", lambda frame: frame[:5], "project-1.rbf"))


def test_an_infinite_cell_becomes_a_gap(changed):
    path = changed("project", "table", lambda frame: frame.with_columns(flow=np.inf))
    assert open_document(path).state.table.frame["flow"].null_count() == 40


def test_a_table_counts_towards_the_limit_by_its_cells(changed, monkeypatch):
    path = changed("project", "table", pl.DataFrame({"flow": np.zeros(200_000)}))
    monkeypatch.setattr(archive, "MAX_BYTES", 10**6)
    with pytest.raises(rbf.StudioError, match="a table of 200,000 cells"):
        open_document(path)


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("verdict", 0.5, "'verdict' cannot be 0.5"),
        ("confusion", [[1]], "'confusion' does not fit"),
        ("charts", lambda charts: [charts[0] | {"series": [["a", "line", [1, 2], None]]}], "'points' has the shape"),
    ],
)
def test_damaged_evidence_stops_a_report_but_not_the_model(changed, key, change, cause):
    path = changed("evidence", key, change, "evidence-1.rbf")
    model = rbf.load(path)
    with pytest.raises(rbf.StudioError, match=cause):
        summarise(model, source=path)


def test_a_model_whose_target_is_named_like_an_input_opens(plant, tmp_path):
    rbf.train(plant.rename({"heat": "y"}), np.arange(300) / 7, preset="classic").save(tmp_path / "m.rbf")
    table = open_document(tmp_path / "m.rbf").state.table
    assert [column.name for column in table.columns] == table.frame.columns == ["flow", "y", "site", "amount"]
