import subprocess
import sys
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


KILLED_AT_A_STEP = """
import os, sys
from pathlib import Path
from graphshape.io.output import publish

def count_down(event, _):
    global steps
    if event.startswith(("open", "os.", "ctypes.")) and (steps := steps - 1) == 0:
        os._exit(9)

def files(content):
    return {"a.csv": content, "b.csv": content, "model/c.json": content}

for steps in range(1, 1000):
    out = Path(sys.argv[1], str(steps), "out")
    publish(out, files(b"old") | {"gone.csv": b"old"})
    (out / "notes.txt").write_bytes(b"mine")
    if os.fork() == 0:
        sys.addaudithook(count_down)
        publish(out, files(b"new"), outdates=["gone.csv"])
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot exchange two folders")
def test_a_kill_at_any_step_leaves_the_old_output_or_the_new(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, tmp_path], check=True)
    outcomes = set()
    for out in tmp_path.glob("*/out"):
        visible = [path for path in out.glob("[!.]*") if path.is_file()] + [out / "model/c.json"]
        outcomes.add(b" ".join(sorted(path.read_bytes() for path in visible)))
        publish(out, {"a.csv": b"next", "model/c.json": b"next"})
    assert outcomes == {b"mine old old old old", b"mine new new new"}


def test_the_folder_stays_the_same_folder(tmp_path, monkeypatch):
    publish(tmp_path / "out", {"a.csv": b"1", "b.csv": b"1"})
    monkeypatch.chdir(tmp_path / "out")
    publish(".", {"a.csv": b"2", "b.csv": b"2"})
    assert contents(Path()) == {"a.csv": b"2", "b.csv": b"2"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
