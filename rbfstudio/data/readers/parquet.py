"""Parquet files."""

import polars as pl

from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Found, Source


def read_parquet(source: Source) -> Found:
    try:
        scan = pl.scan_parquet(source.path, glob=False, hive_partitioning=False)
        check_shape(source, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise source.fault(f"it is a damaged Parquet file ({str(error).splitlines()[0]})") from None
    # pandas saves its row labels under such names.
    return Found(frame, ignored=tuple(name for name in frame.columns if name.startswith("__index_level_")))
