"""Parquet files, with the types that Arrow and pandas declare in their metadata."""

import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from rbfstudio.data.frames import as_frame, is_categorical
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.data.table import Kind

# A string in Arrow's schema is its length in four bytes, its text, and a zero.
_OFFSET_ZONE = re.compile(rb"[\x05\x06]\0\0\0([-+]\d\d:?(?!00)\d\d)\0")
_UTC_ZONE = b"\x03\0\0\0UTC\0"


def is_parquet(magic: bytes, suffix: str = "") -> bool:
    """Return whether a file starts as a Parquet file does, or is named as one."""
    return magic.startswith(b"PAR1\x15") or suffix == ".parquet"


def read_parquet(request: ReadRequest) -> RawTable:
    """Read a Parquet file. Its categorical columns stay categories, and a pandas index is ignored."""
    try:
        with request.path.open("rb") as file:
            metadata = pl.read_parquet_metadata(file)
        scan = pl.scan_parquet(_replace_offset_zones(request.path, metadata), glob=False, hive_partitioning=False)
        check_shape(request, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise request.make_error(f"it is a damaged Parquet file ({str(error).splitlines()[0]})") from None
    pandas_categoricals = _find_pandas_categoricals(metadata)
    kinds: dict[str, Kind] = {
        cells.name: "category"
        for cells in frame.get_columns()
        if is_categorical(cells) or cells.name in pandas_categoricals
    }
    # pandas saves its row labels under such names.
    ignored = tuple(name for name in frame.columns if name.startswith("__index_level_"))
    return RawTable(as_frame(frame, request.kinds), kinds=kinds, ignored=ignored)


def _replace_offset_zones(path: Path, metadata: Mapping[str, str]) -> Path | bytes:
    """Return a copy of the file in which time zones such as `+05:30` are UTC, or just its path if it has none.

    polars panics on an offset that is not whole hours. The times are stored in UTC, so only the zone's name changes.
    """
    encoded = metadata.get("ARROW:schema", "")
    try:
        schema = base64.b64decode(encoded)
    except ValueError:
        return path
    if not _OFFSET_ZONE.search(schema):
        return path
    content = path.read_bytes()
    # The file ends with its footer, the footer's length in four bytes, and `PAR1`.
    footer_length = int.from_bytes(content[-8:-4], "little")
    footer = content[-8 - footer_length :]

    def to_utc(zone: re.Match[bytes]) -> bytes:
        is_column_name = bytes([len(zone[1])]) + zone[1] in footer
        return zone[0] if is_column_name else _UTC_ZONE.ljust(len(zone[0]), b"\0")

    return content.replace(encoded.encode(), base64.b64encode(_OFFSET_ZONE.sub(to_utc, schema)))


def _find_pandas_categoricals(metadata: Mapping[str, str]) -> list[str]:
    """Return the names of the columns that were categorical in pandas. For numbers, only its metadata shows that."""
    try:
        columns = json.loads(metadata["pandas"])["columns"]
        return [
            str(column.get("field_name", column["name"]))
            for column in columns
            if column["pandas_type"] == "categorical"
        ]
    except (KeyError, ValueError, TypeError, AttributeError):  # Another program wrote the file, or this is damaged.
        return []
