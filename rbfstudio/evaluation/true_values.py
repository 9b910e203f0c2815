"""Reading the true target values, `y_true`, and any weights from a table that a model is scored on."""

import numpy as np
import polars as pl

from rbfstudio.data.fields import check_no_infinity, extract_values
from rbfstudio.data.inference.missing_codes import find_missing_codes, make_missing_codes_note, replace_codes_with_nan
from rbfstudio.data.inference.roles import with_weight
from rbfstudio.data.ranges import compute_min_max
from rbfstudio.data.table import Table
from rbfstudio.data.targets import Target
from rbfstudio.data.weights import Weight, read_row_weights, read_weight_array
from rbfstudio.errors import StudioError, counted, quoted, warn
from rbfstudio.plugin.types import Array


def read_y_true(table: Table, target: Target) -> tuple[Array, Array]:
    """Read the target's values from a table. Rows with a missing target are left out, with a warning.

    Returns
    -------
    rows
        The indices of the rows that have a target.
    y_true
        Their numbers, (rows, targets), or their class indices, (rows,). A class that `target` lacks is −1.
    """
    y_true = extract_values(table, target.fields)
    check_no_infinity(y_true, target.names)
    if not target.labels:
        y_true = _blank_new_missing_codes(y_true, target)
    known = ~np.isnan(y_true).any(axis=1)
    if target.labels:
        # A class that the model has never seen counts as a wrong prediction, not as a missing value.
        cells = table.frame[table.column(target.names[0]).name]
        known |= target.fields[0].is_unrecognised(cells, pl.Series(np.isnan(y_true[:, 0]))).to_numpy()
        y_true = np.nan_to_num(y_true[:, 0], nan=-1).astype(np.intp)
    if not known.any():
        raise StudioError(f"No row has a value for {quoted(target.names)}, so there is nothing to score.")
    if not known.all():
        warn(f"Left out {counted(int((~known).sum()), 'row')} with no {quoted(target.names)}.")
    return np.flatnonzero(known), y_true[known]


def apply_weights(table: Table, weight: Weight, rows: Array, y_true: Array) -> tuple[Array, Array, Array | None]:
    """Return those of the `rows` whose weight is above 0, with their true values and their weights."""
    if weight is None:
        return rows, y_true, None
    is_used = np.zeros(len(table), bool)
    is_used[rows] = True
    if isinstance(weight, str):
        weights = read_row_weights(with_weight(table, weight), is_used)
        assert weights is not None
    else:
        weights = read_weight_array(weight, is_used)
    is_kept = weights[rows] > 0
    return rows[is_kept], y_true[is_kept], weights[rows[is_kept]]


def _blank_new_missing_codes(y_true: Array, target: Target) -> Array:
    """Replace missing-value codes, such as −999, by NaN. These rows may use codes that the training rows did not."""
    if len(y_true):
        low, high = compute_min_max(y_true)
    else:
        low = high = np.zeros(len(target.names))
    searched = [i for i, field in enumerate(target.fields) if "missing-codes" not in field.column_format.literal]
    codes = find_missing_codes(((i, low[i], high[i]) for i in searched), lambda i: y_true[:, i])
    for i, column_codes in codes.items():
        warn(make_missing_codes_note(target.names[i], column_codes, int(np.isin(y_true[:, i], column_codes).sum())))
    return replace_codes_with_nan(y_true, codes)
