"""One step of training. Progress bars, Stop and playback all read the same stream of steps."""

from collections.abc import Generator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:  # `--help` imports this module, and must not wait for NumPy.
    from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Step:
    """A progress report, which a generator plugin may yield in place of its bare result so far.

    Attributes
    ----------
    value
        The result so far: centres from a clustering method, or weights from a solver.
    caption
        What has just happened, as a short sentence.
    progress
        The share of the work that is done, from 0 to 1, if that is known.
    assignments
        Each row's cluster, if every row has one.
    formula
        What was computed, with this step's numbers. The default is the formula in the plugin's docstring.
    stage
        Set by the engine: the stage of training.
    span
        Set by the engine: the progress that one pass over the rows, begun after this step, will add.
    rows
        Set by the engine: the rows that `assignments` covers, if it covers only some.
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
"""A long computation, as a generator that yields its steps and returns its result."""
