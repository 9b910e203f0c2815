"""Examples and a recipe to a model: scaling, centres, widths, weights."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.centres import cluster, cluster_per_class
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import relay, within
from rbfstudio.core.territory import Territory, copied_rows
from rbfstudio.core.weights import solve
from rbfstudio.data import encoder as encoding
from rbfstudio.data.examples import Examples
from rbfstudio.data.fields import figure
from rbfstudio.errors import StudioError, counted
from rbfstudio.model import presets
from rbfstudio.model.model import GIVES_AWAY, Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.search import search_width
from rbfstudio.plugin.contracts import widths_from
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array


def training(examples: Examples, recipe: Recipe) -> Steps[Model]:
    """Learn from every one of `examples`. Once there is a model, each step's value is the best so far."""
    task, scale = examples.target.task, recipe.scale or "standard"
    plan = presets.plan(recipe, task, len(examples), len(examples.fields), len(examples.target.labels))
    yield Step(caption=f"Preparing {counted(len(examples), 'row')}", stage="inputs")
    encoder, notes = encoding.fit(examples, scale)
    x, targets = _read_only(encoder.encode(examples.values)), _read_only(examples.targets())
    rng = np.random.default_rng(recipe.seed)

    def model_of(network: Network, solver: Method = plan.solver) -> Model:
        clustered = network.units > 0 and not recipe.centres
        widths = str(plan.widths) if isinstance(plan.widths, Method) or not network.units else float(network.widths[0])
        chosen = replace(
            recipe,
            task=task,
            scale=scale,
            units=network.units,
            clustering=str(plan.clustering) if clustered else None,
            per_class=plan.per_class if clustered else None,
            widths=widths if network.units else None,
            basis=str(plan.basis.method),
            normalised=plan.normalised,
            solver=str(solver),
            tail=plan.tail,
        )
        return Model(
            network, encoder, examples.target, chosen, len(examples), baseline, territory, (*examples.notes, *notes)
        )

    def as_model(step: Step) -> Step:
        return replace(step, value=model_of(step.value)) if isinstance(step.value, Network) else step

    baseline, searched = examples.baseline, 0.4 if plan.widths is not None else 0.8
    if recipe.centres:
        centres = _given_centres(recipe, encoder)
    elif not plan.units:
        centres = np.empty((0, x.shape[1]))
    else:
        place = cluster_per_class if plan.per_class else cluster
        centres = yield from within(0.02, 0.3, place(plan.clustering, x, targets, plan.units, plan.basis, rng))
        if len(centres) < (recipe.units or 0):
            notes.append(
                f"Made {counted(len(centres), 'unit')}, not {recipe.units:,}: no more distinct centres were found."
            )
        if copies := copied_rows(centres, x):
            are = "is itself a training row" if copies == 1 else "are themselves training rows"
            notes.append(f"{copies:,} of the {len(centres):,} centres {are}{GIVES_AWAY}")
    centres = _read_only(centres)
    territory = Territory.of(centres, x)

    if not plan.units:
        widths = np.empty(0)
    elif isinstance(plan.widths, Method):
        widths = widths_from(plan.widths, plan.widths(centres=centres, x=x), centres)
    else:
        search = relay(search_width(plan, centres, x, targets, task, recipe.seed), as_model)
        widths = np.full(len(centres), float(plan.widths or (yield from within(0.3, searched, search))))
    if plan.units:
        extremes = dict.fromkeys(map(figure, (widths.min(), widths.max())))
        yield Step(caption=f"Widths set to {' … '.join(extremes)}", progress=searched, stage="widths")

    hidden = HiddenLayer(centres, widths, plan.basis, normalised=plan.normalised)
    solving = relay(solve(plan.solver, hidden, plan.tail, x, targets, task, rng), as_model)
    network, solution = yield from within(searched, 1, solving)
    return model_of(network, plan.solver.plugin.using({**plan.solver.values, **solution.chosen}))


def _given_centres(recipe: Recipe, encoder: encoding.Encoder) -> Array:
    try:
        values = encoder.read(recipe.centres)
        if np.isnan(values[:, encoder.sources]).any():
            raise StudioError("One has a gap.")
        return np.array(encoder.encode(values), order="C")
    except StudioError as error:
        raise StudioError(f"The centres do not fit the table. {error}") from None


def _read_only(array: Array) -> Array:
    """A view for plugins: `array` may be the caller's own, and later stages read it too."""
    view = array.view()
    view.flags.writeable = False
    return view
