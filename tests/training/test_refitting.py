"""Refitting, after an edit, a network whose weights no single solver found."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.editing import unit_edits
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.stream import run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.refitting import Refitting

LOG = Link(np.array([True]), np.zeros(1), np.array([-np.inf]))


def truth(x):
    return np.exp(np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 4)


def rms(values):
    return np.sqrt(np.mean(values**2))


def make_blend(rows, units, noise):
    """The mean of three networks that were fitted to log y, its training rows, and new rows."""
    rng = np.random.default_rng(0)
    x, new = rng.uniform(-2, 2, (rows, 3)), rng.uniform(-1.7, 1.7, (500, 3))
    y = truth(x) * np.exp(noise * rng.normal(size=rows))
    models = [
        rbf.train(x, np.log(y), preset="quick", centres=rng.uniform(-2, 2, (units, 3)), scale="none", **settings)
        for settings in ({"widths": 1.0}, {"widths": 2.5}, {"widths": 2.0, "basis": "matern"})
    ]
    networks = [model.network for model in models]
    coefficients = np.vstack([*(each.weights for each in networks), sum(each.bias for each in networks)]) / 3
    hidden = HiddenLayer(tuple(each.hidden.groups[0] for each in networks))
    network = replace(networks[0], hidden=hidden, coefficients=coefficients, link=LOG)
    model = replace(models[0], network=network, recipe=replace(models[0].recipe, solver=None))
    return Refitting(model, Recipe(), x, y[:, None], None), new


@pytest.fixture(scope="module", params=[(600, 300, 0.2), (60, 50, 0.0)], ids=["noisy table", "exact design"])
def blend(request):
    return make_blend(*request.param)


def refit(refitting, network):
    return run_steps(refitting.build_edited_model(network, refit_weights=True))


def find_heaviest_unit(network):
    return int(abs(network.weights).argmax())


def test_a_unit_that_is_barely_moved_barely_changes_the_predictions(blend):
    refitting, new = blend
    network = refitting.model.network
    unit, before = find_heaviest_unit(network), network.outputs(new)[:, 0]
    moved = unit_edits.move_unit(network, unit, network.centres[unit] + 0.01)
    model = refit(refitting, moved)
    assert (model.network.link, model.recipe.solver) == (LOG, None)
    for result in (model.network, refitting.make_drag_refitter(unit)(moved)):
        assert rms(result.outputs(new)[:, 0] - before) < 0.1 * rms(before - truth(new))


@pytest.mark.parametrize("edit", ["move", "resize", "delete"])
def test_a_large_edit_keeps_the_accuracy(blend, edit):
    refitting, new = blend
    network = refitting.model.network
    unit = find_heaviest_unit(network)
    edited = {
        "move": unit_edits.move_unit(network, unit, -network.centres[unit]),
        "resize": unit_edits.resize_unit(network, unit, 0.3),
        "delete": unit_edits.keep_units(network, np.delete(np.arange(network.units), unit)),
    }[edit]
    before, unfitted, after = (
        rms(each.outputs(new)[:, 0] - truth(new)) for each in (network, edited, refit(refitting, edited).network)
    )
    assert after < 1.1 * before < unfitted


def test_the_weights_follow_a_changed_table_even_where_a_target_has_no_logarithm():
    refitting, new = make_blend(300, 30, 0.05)
    y = 2 * refitting.y_true
    y[0] = -1
    network = refit(replace(refitting, y_true=y), refitting.model.network).network
    assert np.median(network.outputs(new)[:, 0] / truth(new)) == pytest.approx(2, rel=0.05)


def test_a_new_unit_joins_the_nearest_group_and_gets_a_weight():
    refitting, _ = make_blend(300, 30, 0.2)
    network = refitting.model.network
    centre = network.centres[40] + 0.01
    assert unit_edits.number_new_unit(network, centre) == 60
    result = refit(refitting, unit_edits.add_unit(network, centre, 1)).network
    assert [len(group) for group in result.hidden.groups] == [30, 31, 30]
    assert_array_equal(result.centres[60], centre)
    assert result.weights[60] != 0


def test_a_solver_refits_on_the_scale_of_the_sums(wave):
    x, y = wave[0], truth(wave[0])
    model = rbf.train(x, np.log(y), preset="classic", units=8, scale="none")
    model = replace(model, network=replace(model.network, link=LOG))
    refitting = Refitting(model, Recipe(), x, y[:, None], None)
    for network in (refit(refitting, model.network).network, refitting.make_drag_refitter(0)(model.network)):
        assert_allclose(network.outputs(x), model.network.outputs(x), rtol=1e-6)


@pytest.mark.parametrize("rows", [4, 300])
@pytest.mark.parametrize("kept", [[], [2, 45]])
def test_several_targets_are_refitted_with_few_rows_or_units(train_grouped, plant, rows, kept):
    model = train_grouped(plant, ["amount", "heat"])
    y = plant.select(model.target.names).to_numpy()[:rows]
    refitting = Refitting(model, Recipe(), model.encoder.read(plant)[:rows], y, None)
    edited = replace(model, network=unit_edits.keep_units(model.network, np.array(kept, int)))
    before, after = (
        np.mean((each.compute_outputs_from_values(refitting.values) - y) ** 2, axis=0)
        for each in (edited, refit(refitting, edited.network))
    )
    assert (after < before).all()
