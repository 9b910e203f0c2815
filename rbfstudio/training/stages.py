"""Training as the textbooks do it, one stage after another: centres, widths, weights."""

from dataclasses import replace

import numpy as np

from rbfstudio.core.centres import cluster, cluster_per_class
from rbfstudio.core.geometry import distinct_rows
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.stream import relay, within
from rbfstudio.core.weights import solve
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoded, Encoder
from rbfstudio.data.fields import figure
from rbfstudio.data.notes import Note
from rbfstudio.data.scaling import fit
from rbfstudio.errors import StudioError, counted
from rbfstudio.model.model import build_tail
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.contracts import widths_from
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.presets import Plan
from rbfstudio.training.training_result import Draft, Found
from rbfstudio.training.width_search import search_width

MAX_CLUSTERED = 500_000


def by_stages(dataset: Dataset, recipe: Recipe, plan: Plan, row_weights: Array) -> Steps[Found]:
    task, rng, rule = dataset.target.task, np.random.default_rng(recipe.seed), plan.widths
    encoder, notes = fit(dataset, plan.scale)
    # The weights come from all the rows. Of a great many, the centres and widths need only some.
    everything, all_weights = dataset, row_weights
    if (some := dataset.some(MAX_CLUSTERED, recipe.seed)) is not None:
        dataset, row_weights = dataset.take(some), row_weights[some]
    x, targets = _read_only(encoder.encode(dataset.values)), _read_only(dataset.targets())
    tail = build_tail(plan.tail, encoder)
    tail.check_precision(x)

    def found(network: Network, solver: Method = plan.solver) -> Found:
        clustered = network.units > 0 and not recipe.centres
        chosen = {
            "scale": plan.scale,
            "clustering": str(plan.clustering) if clustered else None,
            "per_class": plan.per_class if clustered else None,
            "widths": None
            if not network.units
            else str(rule)
            if isinstance(rule, Method)
            else float(network.widths[0]),
            "spread": None,
            "normalised": plan.normalised,
            "solver": str(solver),
        }
        return Found(network, encoder, x, chosen, notes)

    def so_far(step: Step) -> Step:
        return replace(step, value=found(step.value)) if isinstance(step.value, Network) else step

    def drafted(step: Step) -> Step:
        if step.rows is not None:
            step = replace(step, caption=f"Class {dataset.target.outputs[dataset.truth[step.rows[0]]]}. {step.caption}")
        rows = None if step.assignments is None else dataset.rows if step.rows is None else dataset.rows[step.rows]
        return (
            step
            if step.value is None
            else replace(step, value=Draft(encoder, step.value, None, None, rows, step.assignments))
        )

    def searched(centres: Array) -> Steps[float]:
        return relay(search_width(plan, tail, centres, x, targets, row_weights, task, recipe.seed), so_far)

    if recipe.centres:
        centres = _given_centres(recipe, encoder)
        yield Step(Draft(encoder, centres), f"{counted(len(centres), 'centre')} given", stage="centres")
    elif not plan.units:
        centres = np.empty((0, x.shape[1]))
    elif plan.normalised and plan.clustering.plugin.every_row and plan.units >= len(x):
        centres = x.copy()  # In a weighted mean a repeated row counts again, so it keeps its own unit.
    else:
        if rule is None and "activate" in plan.clustering.plugin.needs:
            # It picks centres by their activations, so the width comes first, found with random ones.
            rule = yield from within(
                0, 0.1, searched(x[distinct_rows(x, min(plan.units, round(2 * len(x) ** 0.5)), rng)])
            )
        place, width = cluster_per_class if plan.per_class else cluster, None if isinstance(rule, Method) else rule
        placing = place(plan.clustering, x, targets, plan.units, plan.basis, rng, width)
        centres = yield from within(0.1, 0.3, relay(placing, drafted))
        if len(centres) < (recipe.units or 0):
            notes.append(
                Note(
                    "fewer-units",
                    f"Made {counted(len(centres), 'unit')}, not {recipe.units:,}: no more distinct centres were found.",
                )
            )
    centres, midway = _read_only(centres), 0.4 if rule else 0.8

    if not plan.units:
        widths = np.empty(0)
    elif isinstance(rule, Method):
        widths = widths_from(rule, rule(centres=centres, x=x), centres)
    else:
        widths = np.full(len(centres), float(rule or (yield from within(0.3, midway, searched(centres)))))
    if plan.units:
        extremes = dict.fromkeys(map(figure, (widths.min(), widths.max())))
        method = rule if isinstance(rule, Method) else None
        draft = Draft(encoder, centres, widths, method, solver=plan.solver)
        formula = method.plugin.formula if method else "σᵢ = σ"
        yield Step(draft, f"Widths set to {' … '.join(extremes)}", midway, formula=formula, stage="widths")

    hidden = HiddenLayer(centres, widths, plan.basis, normalised=plan.normalised)
    rows = x if some is None else Encoded(encoder, everything.values)
    targets = targets if some is None else _read_only(everything.targets())
    solving = relay(solve(plan.solver, hidden, tail, rows, targets, task, rng, all_weights), so_far)
    network, solution = yield from within(midway, 1, solving)
    solver = plan.solver.plugin.using({**plan.solver.values, **solution.chosen})
    return replace(found(network, solver), error=solution.error, left_out=solution.left_out)


def _given_centres(recipe: Recipe, encoder: Encoder) -> Array:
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
