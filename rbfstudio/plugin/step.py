"""One moment of training. Progress bars, Stop and the list of steps all read the same stream of these."""

from collections.abc import Generator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # `--help` imports this module, and must not wait for NumPy.
    from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Step:
    """What a generator plugin may yield in place of its bare result so far.

    value        the result so far: centres from a clustering method, weights from a solver
    caption      what has just happened, as a short sentence
    progress     the share of the work that is done, from 0 to 1, where that is known
    assignments  each row's cluster, where every row has one
    formula      what was computed, with this step's numbers; by default, the formula in the plugin's docstring

    The engine fills in `stage`; `span`, the share of the work that one sweep over the rows, begun after this step,
    will add; and `rows`, where the assignments are for only some.
    """

    value: Any = None
    caption: str = ""
    progress: float | None = None
    assignments: "Array | None" = None
    formula: str = ""
    stage: str = ""
    span: float = 0.0
    rows: "Array | None" = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.caption, str)
            and isinstance(self.formula, str)
            and isinstance(self.progress, float | Real | None)
        ):
            raise TypeError("a step's caption and formula must be text, and its progress a number")


Result = TypeVar("Result")
Steps = Generator[Step, None, Result]
