"""From the bytes of a text file to UTF-8."""

import codecs
import io
from itertools import islice

from rbfstudio.data.readers.source import Source

# What spreadsheets and editors save. With every encoding on offer, a file with one accent gets an exotic one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5hkscs"),
)


def read_utf8(source: Source) -> bytes:
    """The file's text, with no byte-order mark. It stays bytes, since that is what polars reads."""
    import chardet

    data = source.path.read_bytes()
    # An accent may come on the last line.
    reach = 4096 if data.isascii() else len(data)
    encoding = source.encoding or chardet.detect(data, max_bytes=reach, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise source.fault("it is not text, nor a workbook, a Parquet file or a MATLAB file")
    try:
        if encoding != "ascii" or reach != 4096:
            data = data.decode(encoding).encode()
    except LookupError:
        raise source.fault(f"there is no encoding named '{encoding}'") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise source.fault(f"line {line} is not {encoding} text. Set the encoding") from None
    return data.removeprefix(codecs.BOM_UTF8)


def lines_of(data: bytes, most: int | None = None) -> list[str]:
    """The first lines, each ended by a line feed whatever ended it in the file."""
    return list(islice(io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"), most))
