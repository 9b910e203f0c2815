"""Names for the values that every layer passes around."""

from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Task = Literal["classification", "regression"]
Tail = Literal["none", "bias", "linear"]
