import os
import subprocess
import sys
from pathlib import Path

import pytest

from imputelab.files import check_destination, read_table, saving, write_filled, write_whole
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
    run = subprocess.run(command, cwd=Path(__file__).parents[3], check=False)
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
