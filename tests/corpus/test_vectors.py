import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.vectors import StoredVector, read_corpus_with_vectors, read_vectors, write_vectors
from crossvoice.errors import CrossvoiceError

VECTORS = {"007": np.array([0, 1.5, -2], np.float32), "né": np.array([3, 0.25, 1], np.float32)}


def as_lists(vectors):
    return {id: vector.tolist() for id, vector in vectors.items()}


@pytest.mark.parametrize("name", ["v.ark", "v.npz"])
def test_vectors_and_labels_come_back_as_written(tmp_path, name):
    recordings = (Recording(id, StoredVector(id, v, 4.5), "ana", {"seconds": "4.5"}) for id, v in VECTORS.items())
    write_vectors(tmp_path / name, Corpus("c", tuple(recordings)))
    corpus = read_corpus_with_vectors(tmp_path / name)
    assert as_lists({each.id: each.source.vector for each in corpus}) == as_lists(VECTORS)
    assert {(each.speaker, each.source.seconds) for each in corpus} == {("ana", 4.5)}


def test_a_string_serves_for_a_path_or_a_list_of_paths(write):
    ark = str(write("t.ark", "007  [ 0 1.5 -2 ]\nné  [ 3 0.25 1 ]\n"))
    assert as_lists(read_vectors(ark)) == as_lists(read_vectors([ark])) == as_lists(VECTORS)
    assert [each.id for each in read_corpus_with_vectors(ark)] == list(VECTORS)
    assert read_corpus_with_vectors(str(write("t.csv", "id\nné\n")), ark).recordings[0].source.vector[0] == 3


def test_other_tools_files_are_read(tmp_path):
    kaldiio.save_ark(
        str(tmp_path / "b.ark"), {id: v[None].astype(float) for id, v in VECTORS.items()}, scp=str(tmp_path / "b.scp")
    )
    (tmp_path / "t.ark").write_text("007  [ 0 1.5 -2 ]\nné  [ 3 0.25 1 ]\n", encoding="utf-8")
    np.savez(tmp_path / "n.npz", **VECTORS)
    for name in ("b.ark", "b.scp", "t.ark", "n.npz"):
        assert as_lists(read_vectors([tmp_path / name])) == as_lists(VECTORS)


def test_scripts_with_ranges_and_whole_files(write, tmp_path):
    (tmp_path / "exp").mkdir()
    kaldiio.save_ark(str(tmp_path / "exp/m.ark"), {"m": np.arange(12.0).reshape(3, 4)})
    kaldiio.save_mat(str(tmp_path / "exp/one.vec"), np.array([7.0, 8, 9]))
    write("exp/one.txt", " [ 1 2 3 4 ]\n")
    script = write("data/v.scp", "a exp/m.ark:2[1:1,0:2]\nb exp/one.vec\nc exp/one.txt[1:3]\n")
    assert as_lists(read_vectors([script])) == {"a": [4, 5, 6], "b": [7, 8, 9], "c": [2, 3, 4]}


def test_any_white_space_may_surround_an_id(write):
    path = write("v.ark", "a\t[ 1 2 ]\r\n\n b  [\n  3 4 ]\n\n")
    assert as_lists(read_vectors([path])) == {"a": [1, 2], "b": [3, 4]}


def test_pickles_and_commands_are_refused(tmp_path):
    kaldiio.save_ark(str(tmp_path / "p.ark"), VECTORS, write_function="pickle")
    np.savez(tmp_path / "p.npz", a=np.array([{}], object))
    (tmp_path / "p.scp").write_text(f"a touch {tmp_path / 'ran'} |\n")
    for name in ("p.ark", "p.npz", "p.scp"):
        with pytest.raises(CrossvoiceError, match=name):
            read_vectors([tmp_path / name])
    assert not (tmp_path / "ran").exists()


@given(st.integers(0, 60))
def test_a_cut_archive_gives_whole_vectors_or_a_refusal(tmp_path_factory, length):
    path = tmp_path_factory.getbasetemp() / "cut.ark"
    kaldiio.save_ark(str(path), VECTORS)
    path.write_bytes(path.read_bytes()[:length])
    try:
        vectors = read_vectors([path])
    except CrossvoiceError as error:
        assert "cut.ark" in str(error)
    else:
        assert as_lists(vectors).items() <= as_lists(VECTORS).items()


def test_a_missing_or_empty_vector_is_named(tmp_path):
    (table := tmp_path / "c.csv").write_text("id,speaker\n007,a\nother,b\n")
    np.savez(tmp_path / "v.npz", **VECTORS)
    with pytest.raises(CrossvoiceError, match="no vector for 'other'"):
        read_corpus_with_vectors(table, [tmp_path / "v.npz"])
    np.savez(tmp_path / "v.npz", **VECTORS, other=np.zeros(3))
    with pytest.raises(CrossvoiceError, match=r"'other'.*all zero"):
        read_corpus_with_vectors(table, [tmp_path / "v.npz"])
