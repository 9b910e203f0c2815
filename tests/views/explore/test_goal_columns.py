import pytest

from rbfstudio.explore.expressions import parse_constraint
from rbfstudio.explore.factors import Factor
from rbfstudio.views.explore.goal_columns import GoalColumns
from rbfstudio.views.explore.goal_spec import GoalSpec, Range

NAMES = ("fly ash (kg)", "a-b", "2", "size >= 3", "x")
FACTORS = (*(Factor.from_bounds(name, (0.0, 1.0)) for name in NAMES), Factor.from_bounds("site", ["north", "south"]))
COLUMNS = GoalColumns(FACTORS, {"y": 1234.5}, (*NAMES, "y", "y_low", "y_high"), "y", {"y": ("y_low", "y_high")})


@pytest.mark.parametrize("name", NAMES)
def test_what_the_menus_write_is_read_back_whatever_the_name(name):
    for text in COLUMNS.list_constraints(name).values():
        assert parse_constraint(text, COLUMNS.names).expression.terms == {name: 1}
        assert parse_constraint(COLUMNS.add_term(text, "y"), COLUMNS.names).expression.terms == {name: 1, "y": 1}
    assert parse_constraint(COLUMNS.add_term("1 <= y <= 2", name), COLUMNS.names).expression.terms == {"y": 1, name: 1}


def test_a_response_can_be_constrained_with_its_whole_interval():
    assert COLUMNS.list_constraints("y")["At Least, with Its Whole Interval"] == "y_low >= 1200"


def test_ranges_of_columns_and_levels_that_are_gone_are_left_out():
    goal = GoalSpec(ranges=(Range("gone", "1", "2"), Range("x", high="0.5"), Range("site", levels=("south", "east"))))
    assert COLUMNS.to_arguments(goal)["bounds"] == {"x": (None, "0.5"), "site": ["south"]}
