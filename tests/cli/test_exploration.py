import json

import polars as pl
import pytest

import rbfstudio as rbf


@pytest.fixture
def model(run, plant):
    model = rbf.train(plant, preset="quick", units=20)
    model.save("m.rbf")
    return model


def test_profile_prints_writes_and_gives_json(run, model):
    expected = rbf.profile(model, {"heat": 1, "site": "NE"}, points=11)["flow"]
    line = "profile m.rbf --at heat=1 --at site=NE"
    printed = json.loads(run(f"{line} --input flow --json"))
    assert printed["curves"] == {"flow": expected.to_dicts()} and printed["at"]["site"] == "NE"
    assert run(f"{line} --input site").split()[:6] == ["site", "prediction", "low", "high", "outside", "NE"]
    assert not run(f"{line} -o curves.csv")
    assert pl.read_csv("curves.csv").filter(input="flow")["prediction"].equals(expected["prediction"])


def test_sensitivity_prints_writes_and_gives_json(run, model):
    expected = rbf.sensitivity(model)
    assert json.loads(run("sensitivity m.rbf --json"))[0]["total"] == expected.total
    assert run("sensitivity m.rbf").strip() == str(expected)
    run("sensitivity m.rbf -o shares.csv")
    assert pl.read_csv("shares.csv").drop("response").equals(expected.to_frame())


def test_optimise_reads_every_kind_of_option(run, model):
    expected = rbf.optimise(
        model,
        minimise="heat",
        subject_to="amount<=2",
        fix={"flow": 0.5},
        bounds={"heat": (None, 1), "site": ["north", "south"]},
        answers=2,
    )
    line = "--minimise heat --subject-to amount<=2 --fix flow=0.5 --bounds heat=..1 --bounds site=north,south"
    printed = json.loads(run(f"optimise m.rbf {line} --answers 2 --json"))
    assert printed == {"feasible": True, "answers": expected.to_dicts(), "notes": []}
    run("optimise m.rbf --match amount=2 --answers 1 -o best.csv")
    assert model.predict("best.csv")[0] == pytest.approx(2, abs=0.01)


def test_with_no_feasible_answer_it_fails_and_writes_nothing(run, model, tmp_path):
    assert "The nearest has amount = " in run(
        "optimise m.rbf --minimise heat --subject-to amount>99 -o b.csv", fails=True
    )
    assert not (tmp_path / "b.csv").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("profile m.rbf --at heat", "Write --at as INPUT=VALUE"),
        ("profile m.rbf -o plant.csv", "left as it is"),
        ("optimise m.rbf --maximise amount --bounds heat=1", "LOW..HIGH"),
        ("optimise m.rbf --maximise amount --subject-to exit()", "no numeric column named 'exit'"),
    ],
)
def test_a_bad_line_gets_one_message(run, model, line, message):
    assert message in run(line, fails=True)
