"""Every format writes derived inputs, several groups of units, their curves and the link."""

import re
from dataclasses import replace

import numpy as np
import pytest

import rbfstudio as rbf
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.data.input_codes import LOWEST_CODE
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.workbook.layout import count_columns


def test_numbers_and_classes(agree, rich_model):
    model, rows = rich_model()
    assert set(model.encoder.codes) >= set(range(LOWEST_CODE, 1))
    assert len(model.encoder.lone_gaps) == 2
    with pytest.warns(rbf.StudioWarning):
        is_at_floor = model.predict(rows) == model.network.link.floor
    assert is_at_floor[:, :2].any()
    assert not is_at_floor.all(axis=0).any()
    agree({"numbers": (model, rows), "two classes": rich_model(2), "three classes": rich_model(3)})


def test_one_group_with_curves(agree, rich_model):
    model, rows = rich_model()
    network, cases = model.network, {}
    for i in (0, 2):
        hidden = HiddenLayer((network.hidden.groups[i],), normalised=i == 0)
        coefficients = network.coefficients[network.units - len(hidden) :]
        cases[i] = replace(model, network=replace(network, hidden=hidden, coefficients=coefficients)), rows
    agree(cases)


def test_a_thousand_levels_and_a_thousand_units(agree, rich_model):
    agree({"large": rich_model(rows=6000, shops=1201, sizes=(400, 300, 300), ramps=100, dimensions=4)})


@pytest.mark.parametrize("agree", [".py", ".xlsx", ".onnx"], indirect=True)
def test_each_of_a_thousand_levels_matches_in_another_spelling(agree, rich_model):
    model, rows = rich_model(rows=6000, shops=1201)
    levels = list(filter(None, model.encoder.fields[2].levels))
    agree({"padded": (model, rows | {"shop": [f" {level}" for level in levels[::-90][:12]]})})


def test_equal_curves_are_computed_once(rich_model):
    tables = build_computation(rich_model()[0]).tables
    assert [name for name in tables if re.fullmatch(r"INPUT\d*", name)] == ["INPUT1", "INPUT3"]


def test_a_large_workbook_takes_one_column_for_a_gaussian_unit_or_a_ramp(rich_model):
    small, large = (rich_model(sizes=(size,), ramps=size)[0] for size in (1000, 1100))
    assert count_columns(large, build_computation(large)) - count_columns(small, build_computation(small)) == 200


def test_more_levels_than_a_spreadsheet_has_columns_are_refused(rich_model, tmp_path):
    model, _ = rich_model()
    fields = list(model.encoder.fields)
    fields[3] = replace(fields[3], levels=tuple(np.arange(17_000).astype(str).tolist()))
    with pytest.raises(rbf.StudioError, match="the levels of 'site' need 17,0"):
        rbf.export_model(replace(model, encoder=replace(model.encoder, fields=tuple(fields))), tmp_path / "m.xlsx")
