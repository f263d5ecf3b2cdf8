import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from imputelab.files import (
    Outputs,
    check_destination,
    read_table,
    write_filled,
    write_whole,
)
from imputelab.files.output import saving
from imputelab.files.output.replacing import replace_all
from imputers import InputError


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("a,b\n1,2\n,4\n")
    return path


@pytest.mark.parametrize("nameless", [True, False])
def test_a_file_is_written_and_replaced_whole(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.setattr(saving, "_nameless_file", lambda folder: None)
    path = tmp_path / "out.csv"
    write_whole(path, b"one")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_whole(path, b"two")
    assert (path.read_bytes(), path.stat().st_mode) == (b"two", mode)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        write_whole(path, b"three")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"two")


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs files without a name")
def test_a_killed_run_leaves_nothing(tmp_path):
    script = (
        "import os, sys; from imputelab.files import write_whole;"
        "os.fsync = lambda file: os.kill(os.getpid(), 9); write_whole(sys.argv[1], b'data')"
    )
    command = [sys.executable, "-c", script, tmp_path / "out.csv"]
    run = subprocess.run(command, cwd=Path(__file__).parents[4], check=False)
    assert (run.returncode, list(tmp_path.iterdir())) == (-9, [])


def test_the_input_is_never_overwritten(source):
    table = read_table(source)
    (link := source.with_name("link.csv")).symlink_to(source)
    for path in (source, link):
        with pytest.raises(InputError, match="input"):
            write_filled(table, table.frame.fillna(3), path)
    write_filled(table, table.frame.fillna(3), source.with_name("out.CSV"))
    assert source.read_text() == "a,b\n1,2\n,4\n"
    assert source.with_name("out.CSV").read_text() == "a,b\n1,2\n3,4\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("in.csv", "input"), ("no/out.csv", "does not exist"), ("out.ods", "xlsx"), (".", "folder")],
)
def test_a_hopeless_destination_is_refused_early(source, name, cause):
    with pytest.raises(InputError, match=cause):
        check_destination(source.parent / name, source)


@pytest.fixture
def draws(tmp_path):
    paths = [tmp_path / f"wave_{n}.csv" for n in (1, 2, 3)]
    for path in paths[:2]:
        path.write_text("old")
    return paths


def contents(folder):
    return sorted(path.read_text() for path in folder.iterdir() if path.is_file())


def save(paths, then=lambda: None):
    with Outputs(derived=paths, force=True) as outputs:
        for path in paths:
            outputs.write(path, b"new")
        then()


def test_files_that_the_user_never_named_are_replaced_only_by_force(draws, tmp_path):
    with pytest.raises(InputError, match=r"wave_1.csv' exists.*--force"):
        Outputs(derived=draws)
    save(draws)
    assert contents(tmp_path) == ["new"] * 3


def test_a_set_that_fails_leaves_the_old_one(draws, tmp_path):
    with pytest.raises(ZeroDivisionError):
        save(draws, then=lambda: 1 / 0)
    assert contents(tmp_path) == ["old"] * 2


def test_a_move_that_fails_undoes_those_before_it(draws, tmp_path):
    (new := tmp_path / "new.part").write_text("new")
    with pytest.raises(OSError, match="wave_2"):
        replace_all([(new, draws[0]), (tmp_path / "lost.part", draws[1])])
    assert ([path.read_text() for path in draws[:2]], new.exists()) == (["old"] * 2, True)


KILLED = """
import os, subprocess, sys
from imputelab.files import Outputs

def hand_over_and_die(mover, moves):
    os.write(mover.stdin.fileno(), moves)
    os.killpg(0, 9)

subprocess.Popen.communicate = hand_over_and_die
with Outputs(*sys.argv[2:]) as outputs:
    for path in sys.argv[2:]:
        outputs.write(path, b"new")
        if sys.argv[1] == "writing":
            os.killpg(0, 9)
"""


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="needs files without a name")
@pytest.mark.parametrize(("stage", "left"), [("writing", ["old"] * 2), ("moving", ["new"] * 3)])
def test_a_killed_run_leaves_one_whole_set(draws, tmp_path, stage, left):
    command = [sys.executable, "-c", KILLED, stage, *draws]
    run = subprocess.run(command, cwd=Path(__file__).parents[4], start_new_session=True)
    for _ in range(200):
        if stage == "moving" and not (draws[2].exists() and len(list(tmp_path.iterdir())) == 3):
            time.sleep(0.05)
    assert (run.returncode, contents(tmp_path)) == (-9, left)


def test_one_path_for_two_outputs_is_refused(tmp_path):
    with pytest.raises(InputError, match="two outputs"):
        Outputs(tmp_path / "x.csv", None, tmp_path / ".." / tmp_path.name / "x.csv")


def test_a_write_protected_file_is_refused(draws):
    draws[0].chmod(0o444)
    with pytest.raises(InputError, match="write-protected"):
        Outputs(derived=draws, force=True)


@pytest.mark.parametrize("marker", ["~$wave_1.csv", ".~lock.wave_1.csv#", None])
def test_a_file_that_a_spreadsheet_holds_open_is_refused(draws, monkeypatch, marker):
    def locked_as_on_windows(path, mode):
        raise PermissionError(13, "Permission denied")

    if marker:
        draws[0].with_name(marker).touch()
    else:
        monkeypatch.setattr(Path, "open", locked_as_on_windows)
    with pytest.raises(InputError, match="open in another program"):
        check_destination(draws[0])
