import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from graphshape import InputError
from graphshape.io.output import publish
from graphshape.io.ownership import RECORD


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
    if event.startswith(("open", "os.")) and (steps := steps - 1) == 0:
        os._exit(9)

def files(content):
    return {"a.csv": content, "b.csv": content, "model/c.json": content}

for steps in range(1, 1000):
    out = Path(sys.argv[1], str(steps), "out")
    publish(out, files(b"old") | {"gone.csv": b"old"})
    if sys.argv[2] == "shared":
        (out / "notes.txt").write_bytes(b"mine")
    if os.fork() == 0:
        sys.addaudithook(count_down)
        publish(out, files(b"new"), outdates=["gone.csv"])
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it forks, locks or sets modes")


def visible(folder):
    files = [*folder.glob("[!.]*"), folder / "model/c.json"]
    return b" ".join(sorted(path.read_bytes() for path in files if path.is_file()))


@needs_posix
def test_a_kill_at_any_step_leaves_a_folder_of_ours_old_or_new(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, tmp_path, "ours"], check=True)
    outcomes = set()
    for run in tmp_path.iterdir():
        out = run / "out"
        outcomes.add(visible(out if out.exists() else next(run.glob(".graphshape-*/old"))))
        publish(out, {"a.csv": b"next", "model/c.json": b"next"})
    assert outcomes == {b"old old old old", b"new new new"}


@needs_posix
def test_a_kill_at_any_step_leaves_each_file_of_a_shared_folder_whole(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, tmp_path, "shared"], check=True)
    for out in tmp_path.glob("*/out"):
        assert (out / "notes.txt").read_bytes() == b"mine"
        assert {(out / name).read_bytes() for name in ("a.csv", "b.csv")} <= {b"old", b"new"}
        publish(out, {"a.csv": b"next", "model/c.json": b"next"})


def test_what_another_program_saves_meanwhile_is_kept(tmp_path, monkeypatch):
    out, write = tmp_path / "out", Path.write_bytes
    publish(out, {"a.csv": b"1", "model/c.json": b"1"})

    def save_too(path, content):
        write(out / "notes.txt", b"mine"), write(out / "model/notes.txt", b"mine")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", save_too)
    publish(out, {"a.csv": b"2", "model/c.json": b"2"})
    assert visible(out) == b"2 2 mine"
    assert (out / "model/notes.txt").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@needs_posix
@pytest.mark.parametrize("is_shared", [False, True])
def test_permissions_stay_and_runs_at_once_do_not_mix(tmp_path, is_shared):
    out, names = tmp_path / "out", ["a.csv", "b.csv", "model/c.json"]
    publish(out, dict.fromkeys(names, b"0"))
    if is_shared:
        (out / ".notes").touch()
    modes = {".": 0o750, "model": 0o700, "a.csv": 0o600, "model/c.json": 0o640}
    for name, mode in modes.items():
        (out / name).chmod(mode)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: publish(out, dict.fromkeys(names, b"%d" % n)), range(40)))
    assert len(set(visible(out).split())) == 1
    assert {name: (out / name).stat().st_mode & 0o777 for name in modes} == modes


def test_one_commands_result_is_not_replaced_by_anothers(tmp_path):
    publish(tmp_path, {"a.csv": b"1"}, command="classify")
    with pytest.raises(InputError, match="a result of classify"):
        publish(tmp_path, {"a.csv": b"2"}, command="evaluate")
    publish(tmp_path, {"b.csv": b"2"}, ["a.csv"], "evaluate")
    assert contents(tmp_path) == {"a.csv": b"1", "b.csv": b"2"}


def test_the_folder_stays_the_same_folder(tmp_path, monkeypatch):
    publish(tmp_path / "out", {"a.csv": b"1", "b.csv": b"1"})
    monkeypatch.chdir(tmp_path / "out")
    publish(".", {"a.csv": b"2", "b.csv": b"2"})
    assert contents(Path()) == {"a.csv": b"2", "b.csv": b"2"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
