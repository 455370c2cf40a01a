"""The rule for outputs, and the ledger behind it."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime import ledger
from crossvoice.runtime.outputs import check_outputs, writing


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("CROSSVOICE_STATE", str(tmp_path / "state"))
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def write(path, text="result", kind="scores", overwrite=False):
    with writing(kind, Path(path), overwrite=overwrite) as partial:
        partial.write_text(text)
    return Path(path)


def is_refused(path, kind="scores"):
    before = Path(path).read_bytes()
    try:
        write(path, "another result", kind)
    except CrossvoiceError as error:
        assert "would be lost" in str(error) and Path(path).read_bytes() == before
        return True
    assert Path(path).read_text() == "another result"
    return False


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_our_own_file_is_replaced_even_in_a_moved_folder_and_so_is_an_empty_one():
    write("here/s")
    assert not is_refused("here/s")
    Path("here").rename("there")
    assert not is_refused("there/s")
    Path("empty").touch()
    assert not is_refused("empty")


def test_an_edit_a_renamed_copy_and_another_kind_of_output_are_kept():
    assert is_refused(shutil.copy(write("s"), "best"))
    assert is_refused("s", kind="model")
    before = Path("s").stat()
    Path("s").write_text("resulT")
    os.utime("s", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_refused("s")
    assert write("s", "new", overwrite=True).read_text() == "new"
    assert not is_refused("s")


def test_a_file_that_may_not_be_written_to_is_kept(monkeypatch):
    write("s").chmod(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: bool(mode(path) & 0o200))  # as for anyone but root
    assert is_refused("s")
    assert mode(write("s", overwrite=True)) == 0o444


def test_a_run_that_is_cut_short_at_the_last_moment_leaves_a_file_that_is_known(monkeypatch):
    def replace_and_die(self, target):
        os.replace(self, target)  # noqa: PTH105
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_and_die)
        write("s")
    assert not is_refused("s")


@pytest.mark.parametrize("name", ["data/s", "data/../data/s", "symbolic", "hard"])
def test_an_input_is_no_output_under_any_name_whatever_the_user_says(name):
    given = write("data/s")
    Path("symbolic").symlink_to(given)
    Path("hard").hardlink_to(given)
    with pytest.raises(CrossvoiceError, match="one of the inputs"):
        check_outputs("scores", [Path(name)], [None, Path("missing"), given], overwrite=True)


def test_only_our_own_files_are_replaced_in_an_input_folder():
    check_outputs("scores", [write("data/s")], [Path("data")], overwrite=False)
    Path("data/utt2spk").write_text("a b")
    with pytest.raises(CrossvoiceError, match="may be part of it"):
        check_outputs("scores", [Path("data/utt2spk")], [Path("data")], overwrite=True)


@pytest.mark.parametrize("names", [["."], ["/"], ["s/below"], ["loop"], ["x" * 300], ["new", "./new"]])
def test_a_place_that_cannot_take_the_output_is_refused(names):
    write("s")
    Path("loop").symlink_to("loop")
    with pytest.raises(CrossvoiceError, match=r"Cannot write|a file of its own"):
        check_outputs("scores", map(Path, names), overwrite=True)


def test_a_rewritten_file_keeps_its_permissions_and_its_link():
    Path("link").symlink_to("store/s")
    assert mode(write("link")) == 0o644
    Path("store/s").chmod(0o640)
    with writing("scores", Path("link"), overwrite=False) as partial:
        assert mode(partial) == 0o600
        partial.write_text("new")
    assert (Path("link").is_symlink(), Path("store/s").read_text(), mode("store/s")) == (True, "new", 0o640)


def test_vectors_are_private_until_their_owner_shares_them():
    Path("v").write_text("open to all")
    assert mode(write("v", kind="vectors", overwrite=True)) == mode(write("new", kind="vectors")) == 0o600
    Path("v").chmod(0o640)
    assert mode(write("v", kind="vectors")) == 0o640


def test_a_pipe_and_a_device_are_written_to_and_stay():
    os.mkfifo("pipe")
    screen, terminal = os.openpty()
    for path, reader in {"pipe": os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), os.ttyname(terminal): screen}.items():
        assert not write(path).is_file()
        assert os.read(reader, 100) == b"result"
        os.close(reader)
    os.close(terminal)


def test_a_descriptor_is_written_to_where_it_stands():
    with Path("log").open("a") as log:
        print("before", file=log, flush=True)
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write("link", "result\n")
        print("after", file=log)
    assert Path("log").read_text().split() == ["before", "result", "after"]


def test_the_ledger_is_private_bounded_and_holds_no_name_or_content(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "MOST_ENTRIES", 3)
    for number in range(5):
        write(f"alice{number}", "secret")
    (file,) = (tmp_path / "state").iterdir()
    assert mode(file.parent) == 0o700
    assert b"alice" not in file.read_bytes() and b"secret" not in file.read_bytes()
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT count(*) FROM written").fetchone() == (3,)
    assert [is_refused(name) for name in ("alice1", "alice2")] == [True, False]


def test_a_damaged_ledger_is_started_again(tmp_path):
    write("old")
    (file,) = (tmp_path / "state").iterdir()
    file.write_bytes(b"damage" * 1000)
    assert not is_refused(write("new"))
    assert is_refused("old")


def test_work_goes_on_where_no_ledger_can_be_kept(tmp_path, caplog):
    (tmp_path / "state").write_text("no folder")
    ledger._remark_on_failure.cache_clear()
    assert write("s").read_text() == write("t").read_text() == "result"
    assert is_refused("s")
    assert ["CROSSVOICE_STATE" in message for message in caplog.messages] == [True]


def test_processes_share_the_ledger():
    program = """if True:
        import pathlib, sys
        from crossvoice.runtime.outputs import writing
        for number in range(30):
            for name in (f"{sys.argv[1]}{number}", "shared"):
                with writing("scores", pathlib.Path(name), overwrite=False, durable=False) as partial:
                    partial.write_text(sys.argv[1] * (number + 1))
    """
    writers = [subprocess.Popen([sys.executable, "-c", program, name]) for name in "abc"]
    assert [each.wait() for each in writers] == [0] * 3
    assert [is_refused(path) for path in list(Path().iterdir())] == [False] * 91
