from pathlib import Path

import pytest

from graphshape import InputError
from graphshape.io.output import RECORD, publish


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != RECORD}


def test_own_files_are_replaced_and_others_left(tmp_path):
    out = tmp_path / "new" / "out"
    publish(out, {"a.csv": b"1"})
    (out / "notes.txt").write_bytes(b"mine")
    publish(out, {"a.csv": b"2"})
    assert contents(out) == {"a.csv": b"2", "notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["a.csv", "b.csv"], ids=["edited", "foreign"])
def test_other_peoples_work_is_never_replaced(tmp_path, name):
    publish(tmp_path, {"a.csv": b"1"})
    (tmp_path / name).write_bytes(b"mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="will not be replaced"):
        publish(tmp_path, {"a.csv": b"2", "b.csv": b"2"})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("folder", [".", "new"])
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, folder):
    publish(tmp_path, {"a.csv": b"1"})
    write = Path.write_bytes

    def fail_on_second(path, content):
        if path.name == "b.csv":
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fail_on_second)
    with pytest.raises(InputError, match="No space"):
        publish(tmp_path / folder, {"a.csv": b"2", "b.csv": b"2"})
    assert contents(tmp_path) == {"a.csv": b"1"}
