"""LIBSVM files: on each line a label, then `index:value` for the inputs that are not zero."""

import re

import numpy as np
import polars as pl

from rbfstudio.data.inference.numbers import to_integers_if_whole
from rbfstudio.data.readers.limits import MAX_COLUMNS, check_shape
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.readers.text import Utf8, split_lines

# The pattern allows an incomplete last pair, because the start of a file may end in the middle of a line.
_LINE = re.compile(rb"[-+]?[\d.]+([eE][-+]?\d+)?(,\d+)*(\s+(qid|\d+):[-+\d.eE]*)*[\s\d]*")
_TIME = re.compile(rb"\d\d?:[0-5]\d")
_SUFFIXES = (".libsvm", ".svm", ".svmlight")
# The format is detected from the first few lines of data, which are looked for among the first lines of the file.
_SAMPLE_LINES = 5
_MAX_SEARCHED_LINES = 20


def is_libsvm(head: bytes, suffix: str = "") -> bool:
    """Return whether a text starts as a LIBSVM file does. The `suffix` decides only where the text is ambiguous."""
    uncommented = [line.partition(b"#")[0].strip() for line in head.splitlines()[:_MAX_SEARCHED_LINES]]
    lines = [line for line in uncommented if line][:_SAMPLE_LINES]
    pairs = [re.findall(rb"\s(\d+:\S+)", line) for line in lines]
    if not any(pairs) or not all(map(_LINE.fullmatch, lines)):
        return False
    if suffix.lower() in _SUFFIXES or not all(_TIME.fullmatch(pair) for line in pairs for pair in line):
        return True
    # Every pair could be a time of day, as in `7 10:30`. Only times have leading zeros, and only indices must rise.
    indices = [[int(pair.partition(b":")[0]) for pair in line] for line in pairs]
    if any(re.search(rb"[\s:]0\d", line) for line in lines) or any(row != sorted(set(row)) for row in indices):
        return False
    labels = {line.split()[0] for line in lines}
    has_signed_classes = labels != {b"1"} and labels <= {b"1", b"+1", b"-1"}
    counts_from_first = any(len(row) > 1 for row in indices) and any(row[0] <= 1 for row in indices if row)
    return has_signed_classes or counts_from_first


def read_libsvm(request: ReadRequest, data: Utf8) -> RawTable:
    """Read a LIBSVM file as a dense table, with the target `label` and the inputs `x1`, `x2` and so on."""
    labels: list[float] = []
    rows, indices, values = [], [], []
    for number, line in enumerate(split_lines(data), 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        try:
            for index, value in (word.split(":") for word in words[1:] if not word.startswith("qid:")):
                rows.append(len(labels))
                indices.append(int(index.replace("-", "?")))  # A negative index then fails to parse.
                values.append(float(value))
            labels.append(float(words[0]))
        except ValueError:
            raise request.make_error(f"line {number} is not one label followed by index:value pairs") from None
    # An input that a model needs may be zero, and so unwritten, in every row of a new file.
    required = [int(name[1:]) for name in request.kinds if re.fullmatch(r"x\d+", name)]
    first = min(1, *indices, *required)
    last = max(indices + [index for index in required if index <= MAX_COLUMNS])
    check_shape(request, len(labels), last - first + 2)
    inputs = np.zeros((last - first + 1, len(labels)))
    inputs[np.array(indices) - first, rows] = values
    columns = [pl.Series(f"x{index}", cells) for index, cells in enumerate(inputs, first)]
    return RawTable(pl.DataFrame([to_integers_if_whole(pl.Series("label", labels)), *columns]), targets=("label",))
