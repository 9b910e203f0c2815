import sys
import time

import pytest

import rbfstudio as rbf
from rbfstudio.data.writers.atomic import atomic_write
from rbfstudio.data.writers.overwriting import check_output, is_protected

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="Other systems replace a file that is open.")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"old")
    return tmp_path / "t.csv"


def write(path):
    with atomic_write(path) as file:
        file.write(b"new")


def list_contents(folder):
    return [(file.read_bytes(), is_protected(file)) for file in folder.iterdir()]


@pytest.mark.parametrize("protected", [False, True])
def test_a_replaced_file_keeps_its_protection(path, protected):
    path.chmod(0o444 if protected else 0o644)
    write(path)
    assert list_contents(path.parent) == [(b"new", protected)]


@only_on_windows
@pytest.mark.parametrize("protected", [False, True])
def test_a_file_that_is_open_elsewhere_is_left_as_it_is(path, protected):
    path.chmod(0o444 if protected else 0o644)
    with path.open("rb"), pytest.raises(rbf.StudioError, match=r"Cannot write .*t\.csv.* has the file open"):
        write(path)
    assert list_contents(path.parent) == [(b"old", protected)]


@only_on_windows
def test_a_locked_file_is_not_taken_for_one_of_another_kind(path):
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    with pytest.raises(rbf.StudioError, match="has the file open"):
        check_output(path, lambda _: "a table")
    _winapi.CloseHandle(handle)


@only_on_windows
def test_a_file_that_is_open_for_a_moment_is_waited_for(path, monkeypatch):
    with path.open("rb") as scanner:
        monkeypatch.setattr(time, "sleep", lambda _: scanner.close())
        write(path)
    assert list_contents(path.parent) == [(b"new", False)]
