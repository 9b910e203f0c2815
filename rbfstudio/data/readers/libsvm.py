"""LIBSVM files: on each line a label, then `index:value` for the inputs that are not zero."""

import re

import numpy as np
import polars as pl

from rbfstudio.data.inference.numbers import whole_if_possible
from rbfstudio.data.readers.limits import MAX_COLUMNS, check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.data.readers.text import Utf8, lines_of

# A long line may be cut anywhere.
_LINE = re.compile(rb"[-+]?[\d.]+([eE][-+]?\d+)?(,\d+)*(\s+(qid|\d+):[-+\d.eE]*)*[\s\d]*")
_TIME = re.compile(rb"\d\d?:[0-5]\d")
_SUFFIXES = (".libsvm", ".svm", ".svmlight")


def is_libsvm(head: bytes, suffix: str = "") -> bool:
    """Whether a text starts as a LIBSVM file does. The file's `suffix` decides only where the text cannot."""
    lines = [line for raw in head.splitlines()[:20] if (line := raw.partition(b"#")[0].strip())][:5]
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


def read_libsvm(source: Source, data: Utf8) -> Found:
    labels: list[float] = []
    rows, indices, values = [], [], []
    for number, line in enumerate(lines_of(data), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            for index, value in (word.split(":") for word in words[1:] if not word.startswith("qid:")):
                rows.append(len(labels))
                indices.append(int(index.replace("-", "?")))
                values.append(float(value))
            labels.append(float(words[0]))
        except ValueError:
            raise source.fault(f"line {number} is not one label followed by index:value pairs") from None
    # An input that a model needs may be zero, and so unwritten, in every row of a new file.
    asked = [int(found[1]) for name in source.kinds if (found := re.fullmatch(r"x(\d+)", name))]
    first, last = min(1, *indices, *asked), max(indices + [index for index in asked if index <= MAX_COLUMNS])
    check_shape(source, len(labels), last - first + 2)
    inputs = np.zeros((last - first + 1, len(labels)))
    inputs[np.array(indices) - first, rows] = values
    columns = [pl.Series(f"x{index}", cells) for index, cells in enumerate(inputs, first)]
    return Found(pl.DataFrame([whole_if_possible(pl.Series("label", labels)), *columns]), targets=("label",))
