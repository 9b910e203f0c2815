"""Remembered settings side by side with the present ones: what each predicts, and where they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import polars as pl

from rbfstudio.explore.factors import to_frame
from rbfstudio.model.annotation import append_columns
from rbfstudio.plugin.types import Array
from rbfstudio.views.current_row import CurrentRow
from rbfstudio.views.explore.profiler import Profiler
from rbfstudio.views.explore.remembered import Remembered

_MAX_SHOWN_INPUTS = 30
"""Of the inputs that differ, only this many are shown, the most important. A saved table has them all."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """The present settings, and then each of the remembered ones.

    Attributes
    ----------
    settings, predictions, bounds
        Their values, (settings, fields), predictions, (settings, responses), and any intervals.
    """

    profiler: Profiler
    names: list[str]
    settings: Array
    predictions: Array
    bounds: Array | None
    is_outside: Array

    @staticmethod
    def compute(profiler: Profiler, now: CurrentRow, remembered: Sequence[Remembered], level: float) -> "Comparison":
        """Predict each of the settings. An input that was not remembered keeps its present value."""
        space = profiler.space
        settings = np.array([now.values, *(now.with_cells(each.cells).values for each in remembered)])
        names = ["Now", *(each.name for each in remembered)]
        bounds = space.predict_bounds(settings, level)
        return Comparison(profiler, names, settings, space.predict(settings), bounds, space.is_outside(settings))

    def format_table(self, responses: Sequence[int]) -> tuple[list[str], list[list[str]]]:
        """Return the headers, and a line for each of the settings, with these responses and the inputs that differ."""
        profiler, space = self.profiler, self.profiler.space
        is_same = ((self.settings == self.settings[0]) | (np.isnan(self.settings) & np.isnan(self.settings[0]))).all(0)
        factors = [i for i in profiler.order if not is_same[i]][:_MAX_SHOWN_INPUTS]
        headers = ["settings", *(text for i in responses for text in (space.responses[i], "against now"))]
        lines = [
            [
                name + " (outside the data)" * bool(self.is_outside[i]),
                *(text for response in responses for text in self._format_response(i, response)),
                *(profiler.get_axis(factor).format(self.settings[i, factor]) for factor in factors),
            ]
            for i, name in enumerate(self.names)
        ]
        return [*headers, *(space.factors[i].name for i in factors)], lines

    def to_frame(self) -> pl.DataFrame:
        """Return every input and prediction of each of the settings."""
        space = self.profiler.space
        used = sorted(self.profiler.order)
        inputs = to_frame([space.factors[i] for i in used], self.settings[:, used])
        added = [pl.Series("settings", self.names)]
        for i, name in enumerate(space.responses):
            added.append(pl.Series(f"predicted {name}", self.predictions[:, i]))
            if self.bounds is not None:
                added += [pl.Series(f"{end} {name}", self.bounds[:, i, j]) for j, end in enumerate(("low", "high"))]
        return append_columns(inputs, added)

    def _format_response(self, index: int, response: int) -> tuple[str, str]:
        """Return a prediction with its interval, and its difference from the present one."""
        profiler, value = self.profiler, self.predictions[index, response]
        bounds = None if self.bounds is None else self.bounds[index, response]
        text = profiler.format_response(response, value, bounds)
        if bounds is not None:
            text += "  ({} to {})".format(*(profiler.format_response(response, end, bounds) for end in bounds))
        change = value - self.predictions[0, response]
        size = profiler.format_response(response, abs(change), bounds)
        is_none = size == profiler.format_response(response, 0, bounds)
        return text, "" if not index else "same" if is_none else f"{'+' if change > 0 else '−'}{size}"


def get_letter(index: int) -> str:
    """Return the letter that marks the remembered settings with this index in the plots."""
    return ascii_uppercase[index % len(ascii_uppercase)]
