import os
import stat

import numpy as np
import pytest

from crossvoice.arrays import Floats
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.cache import cached, the_cache
from crossvoice.runtime.files import replacing
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record


class Entry(Record, frozen=True):
    values: Floats


def test_the_cache_computes_once_mends_damage_and_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_CACHE", str(tmp_path))
    calls = []

    def fetch():
        return cached("key", Entry, lambda: calls.append(1) or Entry(np.arange(50.0))).values.tolist()

    assert fetch() == fetch() == list(range(50))
    assert len(calls) == 1
    (file,) = (path for path in tmp_path.rglob("*") if path.is_file())
    file.write_bytes(file.read_bytes()[:100] + b"x" + file.read_bytes()[101:])
    assert fetch() == list(range(50))
    assert len(calls) == 2
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o700, 0o600}


def test_a_full_cache_drops_what_was_used_longest_ago_and_clearing_spares_other_files(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_CACHE", str(tmp_path))
    monkeypatch.setenv("CROSSVOICE_CACHE_GB", "1e-4")
    (tmp_path / "entries/01").mkdir(parents=True)
    for folder in (tmp_path, tmp_path / "entries/01"):
        (folder / "notes.txt").write_text("mine")
    computed = []
    for key in (key for number in range(40) for key in ("often", str(number))):
        cached(key, Entry, lambda key=key: computed.append(key) or Entry(np.zeros(1000)))
        assert the_cache().size() <= 100_000
        for path in the_cache().folder.glob("*/*"):
            os.utime(path, (0, path.stat().st_mtime - 1))  # a second passes
    assert computed.count("often") == 1
    assert the_cache().size() > 50_000
    the_cache().clear()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.txt"] * 2


@pytest.mark.parametrize("limit", ["0", "-1", "lots", "inf", "nan"])
def test_a_limit_that_is_no_size_is_refused(limit, monkeypatch):
    monkeypatch.setenv("CROSSVOICE_CACHE_GB", limit)
    with pytest.raises(CrossvoiceError, match="CROSSVOICE_CACHE_GB"):
        the_cache()


def test_the_parallel_map_keeps_order_and_runs_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("CROSSVOICE_WORKERS", "2")
    started = []
    results = parallel_map(lambda item: started.append(item) or item * item, range(1000))
    assert next(results) == 0
    assert len(started) < 10
    assert list(results) == [item * item for item in range(1, 1000)]


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "scores.txt").write_text("old")
    with pytest.raises(CrossvoiceError, match="No space"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("scores.txt", "old")]
