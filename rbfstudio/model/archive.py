"""The .rbf container: a zip of JSON, .npy and Parquet members, with a format number. It never holds code."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.errors import StudioError
from rbfstudio.model.migrations import upgrade_record
from rbfstudio.model.schema import LARGEST, DamagedFile, require
from rbfstudio.plugin.cached import cached

FORMAT = 2
MAX_BYTES = 8 * 2**30

Record = dict[str, Any]
"""JSON values, arrays and frames by name. The record `name` is stored as `name.json`, with its arrays and frames
beside it as `name/key.npy` and `name/key.parquet`."""


@dataclass(frozen=True)
class Writer:
    """Writes records into an open .rbf file."""

    zip: zipfile.ZipFile

    def put(self, name: str, record: Record) -> None:
        """Write a record: its arrays and frames as members of their own, and the rest as one JSON member."""
        plain = {}
        for key, value in record.items():
            buffer = io.BytesIO()
            if isinstance(value, np.ndarray):
                np.save(buffer, value, allow_pickle=False)
                self._write(f"{name}/{key}.npy", buffer.getvalue())
            elif isinstance(value, pl.DataFrame):
                value.write_parquet(buffer)
                self._write(f"{name}/{key}.parquet", buffer.getvalue())
            else:
                plain[key] = value
        self._write(f"{name}.json", json.dumps(plain, indent=1, default=str).encode())

    def _write(self, member: str, content: bytes) -> None:
        # With no date on its members, the same model always makes the same file.
        self.zip.writestr(zipfile.ZipInfo(member), content)


@dataclass(frozen=True)
class Reader:
    """Reads records from an open .rbf file. Its `manifest` has the format and names the main records."""

    zip: zipfile.ZipFile

    @cached
    def manifest(self) -> Record:
        return self.get("rbf")

    def has(self, name: str) -> bool:
        """Whether the file holds a record of this name."""
        return f"{name}.json" in self.zip.namelist()

    def get(self, name: str) -> Record:
        """Read a record with its arrays and frames, upgraded to today's format."""
        require(self.has(name), f"it has no record {name!a}")
        text = self.zip.read(f"{name}.json")
        record: Record = json.loads(text, parse_int=_number, parse_float=_number, parse_constant=_number)
        require(isinstance(record, dict), f"'{name}' is not a record")
        if b"\\ud" in text:  # Refuse lone surrogates, which cannot be printed, but for those of a file's name.
            json.dumps(record, ensure_ascii=False).encode(errors="surrogateescape")
        for key, suffix, member in self._folders.get(name, ()):
            content = io.BytesIO(self.zip.read(member))
            record[key] = np.lib.format.read_array(content, allow_pickle=False) if suffix == "npy" else _frame(content)
        return record if name == "rbf" else upgrade_record(name, record, self.manifest["format"])

    @cached
    def _folders(self) -> dict[str, list[tuple[str, str, str]]]:
        """For each record, the key, suffix and member name of each of its arrays and frames."""
        folders = defaultdict(list)
        for member in self.zip.namelist():
            folder, _, file = member.rpartition("/")
            key, _, suffix = file.partition(".")
            if suffix in ("npy", "parquet"):
                folders[folder].append((key, suffix, member))
        return folders


def _number(text: str) -> float:
    """Parse a JSON number, refusing NaN and any that is too large to compute with."""
    require(abs(float(text)) <= LARGEST, f"it holds the number {text[:20]}")
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _frame(content: io.BytesIO) -> pl.DataFrame:
    """Read a Parquet member, checking its size first: a few bytes can declare more cells than memory holds."""
    scan = pl.scan_parquet(content)
    cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
    require(8 * cells <= MAX_BYTES, f"it declares a table of {cells:,} cells")
    return scan.collect()


@contextmanager
def writing(path: Path, model: str | None, project: str | None = None) -> Iterator[Writer]:
    """Open a .rbf file to write. `model` and `project` name the records that the caller will put."""
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as zip:
        writer = Writer(zip)
        writer.put("rbf", {"format": FORMAT, "model": model, "project": project})
        yield writer


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Open a .rbf file to read. Any error inside the `with` block becomes a `StudioError` that names the file."""
    try:
        with zipfile.ZipFile(path) as zip:
            if sum(member.file_size for member in zip.infolist()) > MAX_BYTES:
                raise StudioError(f"it unpacks to more than {MAX_BYTES // 2**30} GiB, the most that can be opened.")
            reader = Reader(zip)
            if (number := reader.manifest["format"]) > FORMAT:
                raise StudioError(f"it is in format {number}, from a newer RBF Studio. Upgrade to open it.")
            yield reader
    except DamagedFile as damage:
        raise StudioError(f"{path} is damaged: {damage}.") from None
    except StudioError as error:
        raise StudioError(f"Cannot open {path}: {error}") from error
    except MemoryError:
        raise StudioError(f"{path} is damaged, or needs more memory than there is.") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise StudioError(f"Cannot open {path}: {error.strerror}.") from error
    except (Exception, pl.exceptions.PanicException) as error:
        raise StudioError(f"{path} is damaged, or is not a .rbf file.") from error


def is_rbf_file(path: Path) -> bool:
    """Whether a path has the suffix of a .rbf file."""
    return path.suffix.lower() == ".rbf"
