"""The public function `rbf.train`."""

from collections.abc import Sequence

from rbfstudio.core.stream import run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.sources import Source
from rbfstudio.data.weights import Weight
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.pipeline import train_stepwise

ColumnNames = str | Sequence[str] | None


def train(
    data: Source,
    y: Source = None,
    *,
    target: ColumnNames = None,
    weight: Weight = None,
    literal: Switches = None,
    **settings: object,
) -> Model:
    """Train a model on every row of `data`.

    Parameters
    ----------
    data
        A path, a Table, a polars or pandas frame, or an array.
    y
        The values to predict, if they are not a column of `data`.
    target
        The name of the column to predict, or several names for several numeric outputs.
    weight
        How much each row counts: the name of a column, which is then not an input, or one number for each row.
    literal
        The rules of reading to turn off, as in `read_table`.
    **settings
        The settings of a recipe: preset, task, scale, units, centres, clustering, per_class, widths, basis,
        normalised, solver, tail, seed, effort, balanced, spread and costs. The preset chooses whatever is left unset.
        `costs={"bad": 5}` makes missing a "bad" cost five times another error, and `predict` minimise the cost.

    Returns
    -------
    Model
        The trained model. Its `recipe` holds the settings that were chosen, and its `notes` anything to be aware of.
    """
    recipe = Recipe.from_settings(settings)
    dataset = make_dataset(data, y, target, recipe.task, Rules.from_switches(literal), weight)
    return run_steps(train_stepwise(dataset, recipe))
