"""What the summary says of a network is true of it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rbfstudio as rbf
from rbfstudio.data.fields import Field
from rbfstudio.data.inference.roles import with_targets
from rbfstudio.data.sources import as_table
from rbfstudio.views.scene import build_scene
from rbfstudio.views.summary.bundles import bundle_by_groups, bundle_by_rows, bundle_singly, caption_unit
from rbfstudio.views.summary.rules import Condition, Rule, RuleSearch


def show(frame, model):
    return build_scene(with_targets(as_table(frame), list(model.target.names)), model.target.task, model)


@pytest.fixture(scope="module")
def scene(make_claims):
    frame = make_claims()
    return show(frame, rbf.train(frame, target="cost", preset="quick"))


@pytest.mark.parametrize(
    ("seed", "recipe"),
    [(0, {"effort": 0.05}), (1, {"effort": 0.05}), (2, {"preset": "quick"}), (3, {"preset": "quick"})],
)
def test_the_first_rule_is_the_interaction_that_drives_the_target(make_claims, seed, recipe):
    frame = make_claims(seed)
    model = rbf.train(frame, target="cost", seed=seed, **recipe)
    first = bundle_by_rows(show(frame, model).units.summary, 5)[0]
    smoker, bmi = first.effect.rule.conditions
    assert (str(smoker), bmi.field.name, bmi.high) == ("smoker = yes", "bmi", np.inf)
    assert bmi.low == pytest.approx(30, abs=1.5)
    rows = ((frame["smoker"] == "yes") & (frame["bmi"] > bmi.low)).to_numpy()
    predicted = model.predict(frame)
    assert first.detail == f"{rows.sum()} training rows"
    added = float(first.claim.removeprefix("adds ").replace(",", ""))
    assert added == pytest.approx(predicted[rows].mean() - predicted.mean(), abs=51)


def test_inputs_are_ranked_by_the_network_and_the_map_takes_the_best_two_numbers(scene):
    names = [scene.fields[i].name for i in np.argsort(-scene.importances)]
    assert names[:3] == ["smoker", "bmi", "age"]
    assert scene.importances.sum() == pytest.approx(1)
    assert [scene.fields[i].name for i in scene.axes[:3]] == ["age", "bmi", "smoker"]


def test_importance_and_curves_of_a_linear_network_are_its_slopes(rng):
    x = rng.uniform(0, 1, (300, 3))
    frame = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": x @ [0, 3, -1]})
    a, b, c = show(frame, rbf.train(frame, target="y", preset="classic", units=2, tail="linear")).units.inputs
    assert [a.importance, b.importance, c.importance] == pytest.approx([0, 0.75, 0.25], abs=0.02)
    assert np.diff(b.curve[:, 0]) / np.diff(b.grid) == pytest.approx(3, abs=0.05)


def test_a_units_effect_is_in_the_targets_units_under_an_exponential_link(sales, train_grouped):
    model = train_grouped(sales, "sold", derive=True)
    scene, network = show(sales, model), model.network
    assert network.link.is_exponential.all()
    design = network.design_matrix(scene.encode_rows(slice(None)))
    for unit in np.argsort(-scene.units.importance)[:5].tolist():
        effect = scene.units.summary.describe_unit(unit)
        rows = effect.rule.matches(scene.values)
        levelled = design[rows]
        levelled[:, unit] = design[~rows, unit].mean()
        with_unit, without = (
            network.link.apply(part @ network.coefficients).mean() for part in (design[rows], levelled)
        )
        assert effect.n_rows == rows.sum()
        assert effect.change[0] == pytest.approx(with_unit - without, rel=1e-3)


@pytest.mark.parametrize("basis", ["gaussian", "multiquadric"])
def test_a_unit_answers_to_the_rows_near_it_even_if_its_basis_grows(rng, basis):
    x = rng.normal(0, 0.3, (120, 3)) + np.repeat([[0, 0, 0], [0, 5, 0]], 60, axis=0)
    frame = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "kind": np.repeat(["low", "high"], 60)})
    recipe = {"centres": [[0, 0, 0], [0, 5, 0]], "units": 2, "widths": 2.0, "scale": "none", "basis": basis}
    summary = show(frame, rbf.train(frame, target="kind", preset="classic", **recipe)).units.summary
    assert summary.describe_unit(1).rule.matches(x).tolist() == [False] * 60 + [True] * 60
    assert caption_unit(summary, 1).endswith(": 60 training rows, favours high")


def test_two_units_that_cancel_are_said_to(make_claims, scene):
    network, unit = scene.model.network, int(scene.units.importance.argmin())
    hidden = network.hidden.select_units(np.r_[unit, unit, np.arange(network.units)])
    coefficients = np.vstack([[1e7], [-1e7], network.coefficients])
    model = replace(scene.model, network=replace(network, hidden=hidden, coefficients=coefficients))
    summary = show(make_claims(), model).units.summary
    assert caption_unit(summary, 0).endswith("largely cancelled")
    assert [(b.title, b.claim) for b in bundle_by_rows(summary, 4)] == [
        (b.title, b.claim) for b in bundle_by_rows(scene.units.summary, 4)
    ]


def test_every_bundling_holds_each_unit_once(plant, train_grouped):
    units = show(plant, train_grouped(plant, "amount")).units
    summary, every = units.summary, list(range(units.count))
    for room in (2, 4, 9):
        for bundles in (
            bundle_by_rows(summary, room),
            bundle_by_groups(summary, room),
            bundle_singly(summary, every, room),
        ):
            assert len(bundles) <= room
            assert sorted(unit for bundle in bundles for unit in bundle.units) == every
    assert any(bundle.title.endswith("on one input each") for bundle in bundle_by_groups(summary, 9))


def test_previews_measure_nothing_again(scene):
    other = replace(scene.model)
    assert scene.with_model(other, keep_order=True).units.summary is scene.units.summary
    frame = scene.with_model(other)
    assert frame.units.summary is None
    assert frame.importances.tolist() == scene.importances.tolist()


def test_without_rows_the_rules_come_from_made_up_ones_and_have_no_counts(scene):
    empty = replace(scene.table, frame=scene.table.frame[:0])
    first = bundle_by_rows(build_scene(empty, "regression", scene.model).units.summary, 5)[0]
    assert first.title.startswith("smoker = yes, bmi above")
    assert not first.detail


def test_a_constant_network_has_no_rules_and_no_important_input(make_claims, scene):
    network = scene.model.network
    coefficients = np.zeros_like(network.coefficients)
    coefficients[-1] = 0.1
    flat = show(make_claims(), replace(scene.model, network=replace(network, coefficients=coefficients)))
    assert "rows" not in flat.units.list_orders()
    assert not flat.importances.any()


NUMBER, REGION = Field("n"), Field("region", "category", ("east", "north", "south", "west"))


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (Condition(0, NUMBER, low=-2.5), "n above −2.5"),
        (Condition(0, NUMBER, low=0.5, high=25_000), "n above 0.5 up to 25,000"),
        (Condition(0, NUMBER, low=7, high=8, is_whole=True), "n = 8"),
        (Condition(0, NUMBER, low=1990, high=2005, is_whole=True), "n 1991 to 2005"),
        (Condition(0, NUMBER, high=0, lowest=0), "n = 0"),
        (Condition(0, Field("day", "date"), low=365), "day after 1971-01-01"),
        (Condition(0, REGION, levels=frozenset({0, 2})), "region = east or south"),
        (Condition(0, REGION, levels=frozenset({0, 2, 3})), "region ≠ north"),
    ],
)
def test_conditions_read_as_the_table_does(condition, text):
    assert str(condition) == text


def test_a_missing_value_can_be_the_rule_and_passes_no_other(rng):
    values = np.where(np.arange(100) < 30, np.nan, rng.normal(size=100))[:, None]
    rule, fit = RuleSearch((NUMBER,), values).find_peak(np.isnan(values[:, 0]) * 1.0, [0])
    assert (str(rule), fit) == ("n missing", pytest.approx(1))
    assert Rule((Condition(0, NUMBER, high=99),)).matches(values).sum() == 70
