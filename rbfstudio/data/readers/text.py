"""From a text file's bytes to UTF-8, which is what polars reads."""

import codecs
import mmap
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rbfstudio.data.readers.source import Source

# A file that is UTF-8 already stays mapped: copying it would take half as long as parsing it.
Utf8 = bytes | mmap.mmap

_WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_SCRIPTS = ("cp1251", "cp932", "cp949", "gb18030", "big5hkscs")
_BLOCK = 1 << 17


def read_utf8(source: Source) -> tuple[Utf8, str]:
    """The file's text, with no byte-order mark, and the encoding that it was in."""
    import chardet

    data: Utf8 | None = source.content
    if data is None:
        with source.path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    sample = _telling(data)
    # Offered other scripts, chardet takes a few accents among numbers for one of them. Real ones come in runs.
    offered = _WESTERN + _OTHER_SCRIPTS * bool(re.search(rb"[\x80-\xff]{4}|(?:[\x81-\x9f].){3}", sample))
    encoding = source.encoding or chardet.detect(sample, include_encodings=offered)["encoding"]
    if encoding is None:
        raise source.fault("it is not text, nor a workbook, a Parquet file or a MATLAB file")
    if encoding == "ascii" and not source.encoding:
        return data, "utf-8"
    pieces = codecs.iterdecode((block.tobytes() for _, block in blocks(data)), encoding)
    try:
        b" ".decode(encoding, "ignore")  # Refuses a codec that is not for text.
        if encoding == "utf-8" and data[:3] != codecs.BOM_UTF8:
            deque(pieces, maxlen=0)
            return data, encoding
        return b"".join(piece.encode() for piece in pieces).removeprefix(codecs.BOM_UTF8), codecs.lookup(encoding).name
    except LookupError:
        raise source.fault(f"there is no encoding named '{encoding}'") from None
    except UnicodeError as error:
        raise source.fault(f"it is not all {encoding} text ({error}). Set the encoding") from None


def lines_of(data: Utf8, most: int | None = None) -> list[str]:
    """The first lines, each ended by a line feed whatever ended it in the file."""
    lines = re.finditer(rb"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)", data)
    return [line[1].decode() + "\n" for line in islice(lines, most)]


def occurrences(data: Utf8, character: str) -> int:
    return sum(int(np.count_nonzero(block == ord(character))) for _, block in blocks(data))


def blocks(data: Utf8, overlap: int = 0) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Where each block starts, and its bytes: few enough for NumPy to scan them within the cache."""
    codes = np.frombuffer(data, np.uint8)
    return ((start, codes[start : start + _BLOCK + overlap]) for start in range(0, len(data), _BLOCK))


def _telling(data: Utf8) -> bytes:
    """The part that shows the encoding: the first accent may come on the last line."""
    for start, block in blocks(data):
        if block.max() > 127:
            start += int((block > 127).argmax()) // 1024 * 1024
            return data[start : start + _BLOCK]
    return data[:1024]
