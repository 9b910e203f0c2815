"""Damage to a file: to its bytes, or to what they stand for."""

import io
import json
import re
import zipfile
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import scipy.io
import scipy.sparse

NUMBERS = ["0", "-1", "1", "255", "65536", "1048577", "99999999", "2147483648", "9" * 19, "9" * 400, "1e308", "1e-320"]
WORDS = [
    *NUMBERS,
    *("", " ", "nan", "inf", "-inf", "1e999", "?", "*", "^a$", "true", "%s", "{", "}", "{}", "²", "٣", "1_0", "1,5"),
    *('"', "'", '""', "\\", '\\"', ",", ";", "\t", "|", ":", "\n", "\r", "\n\n", "\0", "\x0c", "\x85", "\ufeff", "#"),
    *("0000-00-00", "9999-12-31 23:59-12:00", "31/02/24", "1 Mayo 2024", "2024-01-01T25:61", "Mon 1.1.2024", "row"),
    *("(3)", "3-", "5 kg", "'=1", "Total", "column 1", "flow", "@data", "@attribute a real", "x" * 3000, "1 " * 500),
]
VALUES = [
    *(None, True, False, 0, 1, -1, 2, 10**6, 10**30, 10**400, 0.5, -0.5, 1e308, float("nan"), float("inf")),
    *("", "x", "*", "a:b", "\ud800", "\0", "x" * 3000, "number", "category", "date", "text", "target", "ignored"),
    *("regression", "classification", "none", "linear", "training", "flow", "grade", "project", "runs/0/model"),
    *([], [[]], [None], [1], ["x"], ["x", "x"], [1, "x"], [[1, 2], [3]], {}, {"x": 1}, [{}]),
]
CELLS = [
    *([None], [True, False], [float("nan"), 1.0], [float("inf"), -1e308], [2**63 - 1, -(2**63)], ["", " "], ["a", "1"]),
    *([b"\xff"], [[1, 2]], [{"a": 1}], [Decimal("1.5")], [time(1)], [timedelta(1)], [date.min, date.max]),
]
POLARS_TYPES = [
    *(pl.String, pl.Boolean, pl.Int8, pl.UInt64, pl.Int128, pl.Float16, pl.Float32, pl.Date, pl.Time, pl.Categorical),
    *(pl.Datetime("ms"), pl.Datetime("ns", "Asia/Tokyo"), pl.Duration("ms"), pl.Binary, pl.Null, pl.Decimal(38, 0)),
]
NUMPY_TYPES = ["?", "i1", "u8", "i8", "f2", "f4", "f8", ">f8", "g", "c16", "U3", "S3", "M8[D]", "O", "f8,f8"]


def mutated(name, content, rng):
    if content.startswith(b"PK") and rng.random() < 0.93:
        return _in_zip(content, rng)
    suffix = name.rpartition(".")[2]
    by_structure = {"json": _json, "npy": _npy, "parquet": _parquet, "mat": _matlab, "xls": _bytes}.get(suffix, _text)
    return (by_structure if rng.random() < (0.5 if suffix in ("parquet", "mat") else 0.9) else _bytes)(content, rng)


def _bytes(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        # Padding is no use to damage.
        at = next((i for i in rng.choices(range(len(data) + 1), k=4) if data[i : i + 1].strip(b"\0\xff")), 0)
        size = rng.choice([1, 2, 4, 8, 64])
        match rng.randrange(12):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + size]
            case 2:
                data[at:at] = data[at : at + size]
            case 3 | 4:
                data[at : at + 4] = rng.choice([b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\x10"])
            case 5:
                data[at : at + size] = rng.randbytes(size)
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def _text(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        pattern = rng.choice([rb"\d+", rb"[\w.-]+", rb"[\w.-]+", rb"\W", rb"[^\n>]*[\n>]"])
        if not (found := list(re.finditer(pattern, content))):
            break
        chosen = rng.choice(found[: rng.choice([12, len(found)])])
        word = rng.choice(NUMBERS if pattern == rb"\d+" else WORDS).encode()
        new = rng.choice([word, word, word + chosen[0], chosen[0] + word, b"", chosen[0] * 2, rng.choice(found)[0]])
        if rng.random() < 0.2 and len(new) < 50:
            content = content.replace(chosen[0], new)
        else:
            content = content[: chosen.start()] + new + content[chosen.end() :]
    return b"".join(content.splitlines(True)[: rng.randrange(5)]) if rng.random() < 0.05 else content


def _in_zip(content, rng):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    # A member with more in it has more to go wrong.
    (name,) = rng.choices(list(members), [min(len(data), 3000) * ("theme" not in n) for n, data in members.items()])
    match rng.randrange(20):
        case 0:
            del members[name]
        case 1:
            members[name] = rng.choice(list(members.values()))
        case _:
            members[name] = mutated(name, members[name], rng)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


def _json(content, rng):
    def places(node, depth=0):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key, 1 / len(node) if depth > 3 else 1
            yield from places(node[key], depth + 1)

    found = list(places(root := [json.loads(content)]))
    ((node, key, _),) = rng.choices(found, [weight for _, _, weight in found])
    if rng.random() < 0.1:
        del node[key]
    elif isinstance(old := node[key], list) and rng.random() < 0.5:
        node[key] = rng.choice([old * 2, old[1:], old[:1], old[::-1]])
    else:
        node[key] = rng.choice([v for v in VALUES if type(v) is type(old)] if rng.random() < 0.4 else VALUES)
    return json.dumps(root[0] if root else None).encode()


def _array(array, rng):
    array = np.atleast_1d(array).copy()
    match rng.randrange(4):
        case 0:
            return array.astype(rng.choice(NUMPY_TYPES))
        case 1:
            shapes = [array[:0], array[:1], array[1:], array[..., :1], array[..., :0], array[None], array[..., None]]
            return rng.choice([*shapes, array.T, array.ravel(), array.repeat(2, 0), array.repeat(2, -1), np.array(1.0)])
    odd = [np.nan, np.inf, 1e308, 1e140, 1e-320, 1e-140] if array.dtype.kind == "f" else [2, 1000, 2**30]
    array.flat[rng.choice([slice(None), rng.randrange(array.size)]) if array.size else []] = rng.choice([0, -1, *odd])
    return array


def _npy(content, rng):
    buffer = io.BytesIO()
    if rng.random() < 0.05:
        shape = rng.choice([(10**9,), (10**6, 10**6), (10**12, 0), (0, 10**12), (-1,)])
        np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    else:
        np.save(buffer, _array(np.load(io.BytesIO(content)), rng))
    return buffer.getvalue()


def _parquet(content, rng):
    frame = pl.read_parquet(content)
    cells = frame[rng.choice(frame.columns)]
    match rng.randrange(6):
        case 0:
            frame = rng.choice([frame[:0], frame[:1], frame[:2], frame.drop(cells.name), cells.to_frame()])
        case 1:
            frame = frame.rename({cells.name: rng.choice(["", "*", "^a$", "FLOW", " flow", "a\nb", "\0", "row"])})
        case 2 | 3:
            frame = frame.with_columns(pl.Series(cells.name, (rng.choice(CELLS) * len(frame))[: len(frame)]))
        case _:
            counts = pl.Series(cells.name, np.arange(len(frame)) * rng.choice([1, -1, 10**7, 10**17]))
            dtype = rng.choice(POLARS_TYPES)
            frame = frame.with_columns(
                (counts.cast(pl.String) if dtype == pl.Categorical else counts).cast(dtype, strict=False)
            )
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def _matlab(content, rng):
    x = np.arange(24.0).reshape(12, 2) % 5
    others = ["text", {}, {"a": {"b": x}}, scipy.sparse.csc_array((10**6, 10**3)), np.eye(3)[[0, 1, 2] * 4], x > 2]
    others += [{"a": scipy.sparse.csc_array((10**7, 10**3))}, np.array([x, "a"], object), np.array(["a", "b"] * 6)]
    variables = {"X": x, "y": x[:, 0]}
    for name in rng.sample(["X", "y", "t", "X1", "Xtest", "labels"], 2):
        odd = _array(x, rng)
        variables[name] = odd if odd.dtype.kind in "biufcU" and rng.random() < 0.6 else rng.choice(others)
    scipy.io.savemat(buffer := io.BytesIO(), variables)
    return buffer.getvalue()
