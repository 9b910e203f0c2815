"""Conversion of a text file to UTF-8, which is what polars reads, and fast scans of that text."""

import codecs
import mmap
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rbfstudio.data.readers.source import ReadRequest

# A file that is UTF-8 already stays memory-mapped, because copying it would take half as long as parsing it.
Utf8 = bytes | mmap.mmap

_WESTERN_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NON_LATIN_ENCODINGS = ("cp1251", "cp932", "cp949", "gb18030", "big5hkscs")
# A block of this size stays in the processor's cache while NumPy scans it.
_BLOCK_BYTES = 1 << 17
# The sample for detecting the encoding starts at a multiple of this. For ASCII text it is this long.
_SAMPLE_STEP_BYTES = 1024


def read_utf8(request: ReadRequest) -> tuple[Utf8, str]:
    """Return the file's text as UTF-8 with no byte-order mark, and the name of its original encoding."""
    data: Utf8 | None = request.content
    if data is None:
        with request.path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    encoding = request.encoding or _detect_encoding(data)
    if encoding is None:
        raise request.make_error("it is not text, nor a workbook, a Parquet file or a MATLAB file")
    if encoding == "ascii" and not request.encoding:
        return data, "utf-8"
    pieces = codecs.iterdecode((block.tobytes() for _, block in iter_blocks(data)), encoding)
    try:
        b" ".decode(encoding, "ignore")  # This raises LookupError for a codec that is not for text.
        if encoding == "utf-8" and data[:3] != codecs.BOM_UTF8:
            for _ in pieces:  # The text needs no conversion, so it is decoded only to check it.
                pass
            return data, encoding
        converted = b"".join(piece.encode() for piece in pieces)
        return converted.removeprefix(codecs.BOM_UTF8), codecs.lookup(encoding).name
    except LookupError:
        raise request.make_error(f"there is no encoding named '{encoding}'") from None
    except UnicodeError as error:
        raise request.make_error(f"it is not all {encoding} text ({error}). Set the encoding") from None


def split_lines(data: Utf8, max_lines: int | None = None) -> list[str]:
    """Return the first lines of a text, or all of them. Each ends with a line feed, whatever ended it in the file."""
    lines = re.finditer(rb"(?!\Z)([^\r\n]*)(?:\r\n?|\n|\Z)", data)
    return [line[1].decode() + "\n" for line in islice(lines, max_lines)]


def count_character(data: Utf8, character: str) -> int:
    """Count the occurrences of an ASCII character."""
    return sum(int(np.count_nonzero(block == ord(character))) for _, block in iter_blocks(data))


def iter_blocks(data: Utf8, overlap: int = 0) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yield the offset and the bytes of each block of a text. A block includes `overlap` bytes of the next one."""
    codes = np.frombuffer(data, np.uint8)
    return ((start, codes[start : start + _BLOCK_BYTES + overlap]) for start in range(0, len(data), _BLOCK_BYTES))


def _detect_encoding(data: Utf8) -> str | None:
    """Return the name of the text's encoding, or None if the bytes are not text."""
    import chardet

    sample = _sample_non_ascii(data)
    candidates: tuple[str, ...] = _WESTERN_ENCODINGS
    # chardet takes a few accents among numbers for a non-Latin script, so those are offered only for a run of letters.
    if re.search(rb"[\x80-\xff]{4}|(?:[\x81-\x9f].){3}", sample):
        candidates += _NON_LATIN_ENCODINGS
    return chardet.detect(sample, include_encodings=candidates)["encoding"]


def _sample_non_ascii(data: Utf8) -> bytes:
    """Return the text around the first byte that is not ASCII, which may be as late as the last line."""
    for start, block in iter_blocks(data):
        if block.max() > 127:
            first = int((block > 127).argmax())
            start += first - first % _SAMPLE_STEP_BYTES
            return data[start : start + _BLOCK_BYTES]
    return data[:_SAMPLE_STEP_BYTES]
