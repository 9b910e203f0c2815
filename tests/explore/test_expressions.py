import math

import pytest

from rbfstudio.errors import StudioError
from rbfstudio.explore.expressions import parse_constraint, parse_expression

NAMES = ["a", "b", "a-b", "fly ash (kg)", "fly", "P(<=50K)", "2020", "28 day strength", "°C", "Größe"]
INF = math.inf


@pytest.mark.parametrize(
    ("text", "terms", "low", "high"),
    [
        ("a >= 60", {"a": 1}, 60, INF),
        ("60 ≥ a", {"a": 1}, -INF, 60),
        ("a+b==1e2", {"a": 1, "b": 1}, 100, 100),
        ("a <= 0.5 * (b + fly)", {"a": 1, "b": -0.5, "fly": -0.5}, -INF, 0),
        ("2a - b/4 > -3", {"a": 2, "b": -0.25}, -3, INF),
        ("9 >= -a * 2 >= 1", {"a": -2}, 1, 9),
        ("a-b < 1", {"a-b": 1}, -INF, 1),
        ("a - b < 1", {"a": 1, "b": -1}, -INF, 1),
        ("FLY  ash (kg)+fly=1", {"fly ash (kg)": 1, "fly": 1}, 1, 1),
        ("P(<=50K)<=.5", {"P(<=50K)": 1}, -INF, 0.5),
        ("`2020` = 2020", {"2020": 1}, 2020, 2020),
        ("28 day strength >= 28", {"28 day strength": 1}, 28, INF),
        ("°C − 'Größe' <= 0", {"°C": 1, "Größe": -1}, -INF, 0),
    ],
)
def test_a_constraint_becomes_weights_and_ends(text, terms, low, high):
    constraint = parse_constraint(text, NAMES)
    assert (constraint.expression.terms, constraint.low, constraint.high) == (terms, low, high)


def test_constants_on_either_side_count():
    constraint = parse_constraint("a + 1 <= b - 2", NAMES)
    assert [constraint.shortfall({"a": a, "b": 10}) for a in (6, 7, 9)] == [0, 0, 2]


def test_a_goal_that_is_a_whole_name_needs_no_quotes():
    assert parse_expression("2020", NAMES).terms == {"2020": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a", "needs a comparison"),
        ("", "missing at its end"),
        ("a >= ", "missing at its end"),
        ("a => 1", "missing before '>'"),
        ("a ** 2 < 1", "missing before '\\*'"),
        ("a != 1", "'!' has no meaning"),
        ("a >= 1,000", "',' has no meaning"),
        ("a b < 1", "'b' is out of place"),
        ("(a < 1", "not closed"),
        ("a * b < 1", "multiplies two columns"),
        ("a / b < 1", "Write a ratio as a product"),
        ("a / 0 < 1", "divides by zero"),
        ("a - a < 1", "depends on no column"),
        ("1 < 2", "depends on no column"),
        ("a < 1e999", "too large"),
        ("1e149 * 1e149 * 1e149 * a < 1", "too large"),
        ("a < nan", "no numeric column named 'nan'"),
        ("2 < a < 1", "low end is above"),
        ("1 < a > 0", "range between two numbers"),
        ("flyy < 1", "Did you mean 'fly'"),
        ("__import__('os').getcwd() < 1", "no numeric column named '__import__'"),
        ("a.__class__ < 1", "'.' has no meaning"),
        ("a < 1\x1b[2J", "'U\\+001B' has no meaning"),
        pytest.param("(" * 3000 + "a", "too many brackets", id="deep"),
        pytest.param("-" * 9000, "missing at its end", id="signs"),
        pytest.param("a+" * 9000, "longer than", id="long"),
        (5, "must be text"),
    ],
)
def test_a_bad_constraint_gets_a_short_clear_error(text, message):
    with pytest.raises(StudioError, match=message) as error:
        parse_constraint(text, NAMES)
    assert len(str(error.value)) < 300 and str(error.value).isprintable()
