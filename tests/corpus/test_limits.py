import gzip
import struct

import numpy as np
import pytest

from crossvoice.corpus import limits
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.scores import read_keyed_scores
from crossvoice.corpus.trials import read_trials
from crossvoice.corpus.vectors import read_corpus_with_vectors, read_vectors
from crossvoice.errors import CrossvoiceError

TEXT_READERS = [
    ("t.csv", read_corpus),
    ("cuts.jsonl", read_corpus),
    ("cuts.json", read_corpus),
    ("a.rttm", read_corpus),
    ("trials", read_trials),
    ("scores", read_keyed_scores),
]


@pytest.mark.parametrize(("name", "read"), [*TEXT_READERS, ("v.ark", read_corpus_with_vectors)])
def test_a_huge_file(write, monkeypatch, name, read):
    monkeypatch.setattr(limits, "MAX_FILE_GB", 1e-6)
    with pytest.raises(CrossvoiceError, match=f"{name} is past the limit of .* GB. Split"):
        read(write(name, "a b\n" * 300))


@pytest.mark.parametrize(("name", "read"), TEXT_READERS)
def test_an_endless_line_below_good_ones(write, name, read):
    with (path := write(name, "a b 1\n" * 3)).open("ab") as file:
        file.truncate((limits.MAX_LINE_MB + 1) * 10**6)
    with pytest.raises(CrossvoiceError, match=f"{name} is past the limit of 16 MB in one line"):
        read(path)


@pytest.mark.parametrize(("name", "read"), TEXT_READERS)
def test_a_gzip_bomb(tmp_path, name, read):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(b"a b\n" * 250_000) * 100)
    with pytest.raises(CrossvoiceError, match=f"{name}.gz is past the limit of 200 times its size.*uncompressed"):
        read(tmp_path / f"{name}.gz")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_whatever_ends_them(write, end):
    path = write("t", f"a b{end}" * 5)
    limits.check_text(path, 5)
    with pytest.raises(CrossvoiceError, match="limit of 4 lines"):
        limits.check_text(path, 4)


def test_a_very_wide_list(write):
    with pytest.raises(CrossvoiceError, match="1,000 fields in line 1"):
        read_trials(write("t", "a b target " * 400))


def test_vector_files_that_promise_too_much(tmp_path):
    (tmp_path / "v.ark").write_bytes(b"a \0BFV \4" + struct.pack("<i", 2**31 - 1))
    with pytest.raises(CrossvoiceError, match=r"v\.ark is past the limit of 4 MB for one vector"):
        read_vectors([tmp_path / "v.ark"])
    np.savez_compressed(tmp_path / "v.npz", a=np.zeros(4_000_000))
    with pytest.raises(CrossvoiceError, match=r"v\.npz is past the limit of 200 times"):
        read_vectors([tmp_path / "v.npz"])
