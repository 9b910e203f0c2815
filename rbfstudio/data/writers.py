"""From a frame to a file."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from rbfstudio.data.atomic import replacing


def write_frame(frame: pl.DataFrame, path: Path) -> None:
    """Write `frame` to `path`."""
    with replacing(path) as file:
        write_csv(frame, file)


def write_csv(frame: pl.DataFrame, file: BinaryIO) -> None:
    """Write `frame` as CSV."""
    frame.write_csv(file)
