"""`rbf.train`."""

from collections.abc import Sequence

from rbfstudio.core.stream import follow
from rbfstudio.data.dataset import make_dataset
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.sources import Source
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.pipeline import training

Names = str | Sequence[str] | None


def train(
    data: Source,
    y: Source = None,
    *,
    target: Names = None,
    weight: str | None = None,
    literal: Switches = None,
    **settings: object,
) -> Model:
    """Learn from every row of `data`: a path, a Table, a polars or pandas frame, or an array.

    Name the column to predict as `target` (several, for several numeric outputs), or give its values as `y`.
    `settings` are those of a recipe: preset, task, scale, units, centres, clustering, per_class, widths, basis,
    normalised, solver, tail, seed, effort, balanced and spread. The preset chooses whatever is left unset.
    `weight` names a column of row weights, and `literal` turns off rules of reading, as in `read_table`.
    """
    recipe = Recipe.of(settings)
    return follow(training(make_dataset(data, y, target, recipe.task, Rules.without(literal), weight), recipe))
