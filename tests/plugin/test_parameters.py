from typing import Annotated, Literal

import pytest

from rbfstudio import Range, StudioError, basis, clustering
from rbfstudio.plugin.method import parse_method


@basis
def every_kind(
    r,
    power=2.0,
    count: "Annotated[int, Range(1, 9), 'How many.']" = 3,
    smooth=True,
    mode: Literal["a", "b"] = "a",
    scale: Annotated[float, Range(0, exclusive=True)] | None = None,
):
    """A summary
    on two lines.

    φ = r
    """
    return r


def make_method(text):
    return every_kind.with_settings(parse_method(text)[1])


def test_the_signature_and_the_docstring_say_everything():
    assert (every_kind.name, every_kind.engine_arguments) == ("every-kind", ("r",))
    assert (every_kind.help, every_kind.formula) == ("A summary on two lines.", "φ = r")
    assert [p.type for p in every_kind.parameters] == [float, int, bool, str, float]
    assert every_kind.parameters[1].help == "How many."
    assert every_kind(4) == 4


def test_a_method_is_written_with_every_value_and_reads_back():
    text = str(make_method("x: power = 1e-7 , smooth=no"))
    assert text == "every-kind:power=1e-07,count=3,smooth=false,mode=a,scale=auto"
    assert make_method(text).values == {"power": 1e-7, "count": 3, "smooth": False, "mode": "a", "scale": None}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("count=0", "a whole number of at least 1 and of at most 9"),
        ("count=2.5", "a whole number"),
        ("power=nan", "a number"),
        ("power=auto", "a number"),
        ("scale=0", "above 0"),
        ("mode=c", "one of a and b"),
        ("smooth=maybe", "true or false"),
        ("powr=1", "Did you mean 'power'"),
        ("power", "name:key=value"),
    ],
)
def test_a_bad_value_is_explained(setting, message):
    with pytest.raises(StudioError, match=message):
        make_method(f"x:{setting}")


def test_a_bad_signature_is_explained():
    with pytest.raises(StudioError, match="asks for 'n', but a clustering method is offered only 'x', 'k'"):
        clustering(lambda x, n: x)
    with pytest.raises(StudioError, match="must take 'r' or 'r2'"):
        basis(lambda c=1: c)
    with pytest.raises(StudioError, match="cannot declare 'task'"):
        basis(task="regression")
