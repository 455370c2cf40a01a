"""Downloads from a server on this machine, which breaks off, ignores ranges or sends the wrong file."""

import hashlib

import numpy as np
import pytest

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime import download as downloads

CONTENT = np.random.default_rng(0).bytes(3_000_000)
CUT = 2_500_000


@pytest.fixture
def fetch(server, tmp_path):
    server.files["/file"] = CONTENT

    def fetch():
        file = downloads.Download(f"{server.url}/file", hashlib.sha256(CONTENT).hexdigest())
        downloads.download(file, tmp_path / "file", remedy="")
        assert [path.name for path in tmp_path.iterdir()] == ["file"]
        return (tmp_path / "file").read_bytes()

    return fetch


def resumed_from(server):
    return int(server.requests[-1][1].removeprefix("bytes=").rstrip("-"))


def test_a_file_is_downloaded_once_and_again_if_it_is_damaged(fetch, server, tmp_path):
    assert fetch() == fetch() == CONTENT
    assert len(server.requests) == 1
    (tmp_path / "file").write_bytes(CONTENT[:-1])
    assert fetch() == CONTENT


def test_a_later_run_goes_on_from_where_the_download_broke_off(fetch, server, tmp_path):
    server.cuts = [CUT]
    with pytest.raises(CrossvoiceError, match="Run again to go on"):
        fetch()
    assert not (tmp_path / "file").exists()
    assert fetch() == CONTENT
    assert CUT / 2 < resumed_from(server) <= CUT


def test_a_broken_connection_is_taken_up_within_the_run(fetch, server, monkeypatch):
    monkeypatch.setattr(downloads, "_RETRIES", 1)
    server.cuts = [CUT]
    assert fetch() == CONTENT
    assert resumed_from(server) > CUT / 2


def test_the_advice_works_for_a_server_that_cannot_resume(fetch, server, tmp_path):
    server.cuts, server.ranges = [CUT], False
    for _ in range(2):
        with pytest.raises(CrossvoiceError, match=r"remove any \.part file"):
            fetch()
    (partial,) = tmp_path.glob("*.part")
    partial.unlink()
    assert fetch() == CONTENT


def test_a_file_with_the_wrong_hash_is_refused_and_removed(fetch, server, tmp_path):
    server.files["/file"] = CONTENT[::-1]
    with pytest.raises(CrossvoiceError, match="wrong hash"):
        fetch()
    assert not list(tmp_path.iterdir())


def test_a_missing_file_is_named(fetch, server):
    server.files.clear()
    with pytest.raises(CrossvoiceError, match=r"/file cannot be downloaded \(404"):
        fetch()
