"""RBF Studio: radial basis function networks for tables.

Each name is imported on first use, so that `import rbfstudio` costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rbfstudio.core.geometry import distinct_rows as distinct_rows
    from rbfstudio.core.geometry import nearest_centres as nearest_centres
    from rbfstudio.core.network import Network as Network
    from rbfstudio.data.readers.formats import read_table as read_table
    from rbfstudio.data.table import Table as Table
    from rbfstudio.errors import StudioError as StudioError
    from rbfstudio.errors import StudioWarning as StudioWarning
    from rbfstudio.evaluation.api import compare as compare
    from rbfstudio.evaluation.api import cross_validate as cross_validate
    from rbfstudio.evaluation.api import diagnose as diagnose
    from rbfstudio.evaluation.api import evaluate as evaluate
    from rbfstudio.evaluation.api import sweep as sweep
    from rbfstudio.evaluation.diagnoses import Diagnosis as Diagnosis
    from rbfstudio.evaluation.score import Score as Score
    from rbfstudio.evaluation.trials import Trials as Trials
    from rbfstudio.export.formats import export_model as export_model
    from rbfstudio.model.model import Model as Model
    from rbfstudio.model.model import load as load
    from rbfstudio.plugin.choices import Task as Task
    from rbfstudio.plugin.decorators import basis as basis
    from rbfstudio.plugin.decorators import clustering as clustering
    from rbfstudio.plugin.decorators import solver as solver
    from rbfstudio.plugin.decorators import width_rule as width_rule
    from rbfstudio.plugin.design import Design as Design
    from rbfstudio.plugin.design import Solution as Solution
    from rbfstudio.plugin.parameters import Range as Range
    from rbfstudio.plugin.step import Step as Step
    from rbfstudio.plugin.types import Array as Array
    from rbfstudio.project.tables import open_table as open_table
    from rbfstudio.training.api import train as train

_EXPORTS = {
    "core.geometry": ["distinct_rows", "nearest_centres"],
    "core.network": ["Network"],
    "data.readers.formats": ["read_table"],
    "data.table": ["Table"],
    "errors": ["StudioError", "StudioWarning"],
    "export.formats": ["export_model"],
    "evaluation.api": ["compare", "cross_validate", "diagnose", "evaluate", "sweep"],
    "training.api": ["train"],
    "evaluation.diagnoses": ["Diagnosis"],
    "model.model": ["Model", "load"],
    "evaluation.score": ["Score"],
    "evaluation.trials": ["Trials"],
    "plugin.decorators": ["basis", "clustering", "solver", "width_rule"],
    "plugin.design": ["Design", "Solution"],
    "plugin.parameters": ["Range"],
    "plugin.step": ["Step"],
    "plugin.types": ["Array"],
    "plugin.choices": ["Task"],
    "project.tables": ["open_table"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'rbfstudio' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"rbfstudio.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
