"""Whatever is done to a file, reading it gives a result or a refusal."""

import gzip
import io
import json
from contextlib import suppress

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mutations import mutated

from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.scores import read_keyed_scores, read_scores
from crossvoice.corpus.trials import Trials, read_trials
from crossvoice.corpus.vectors import read_corpus_with_vectors
from crossvoice.errors import CrossvoiceError

CALL = {"id": "r", "duration": 9, "sources": [{"type": "command", "channels": [0, 1], "source": "cat r.wav"}]}
TURN = {"id": "s", "recording_id": "r", "start": 1, "duration": 2, "channel": [1], "text": "hi", "custom": {"x": 1}}
CUT = {"id": "c", "start": 4, "duration": 3, "channel": [0, 1], "recording": CALL, "supervisions": [TURN]}
TABLE = b'path,speaker,side,start,end,text\nr.wav,007,left,1:05,70.5,"a, b"\nc\\d.wav#2,7,,,,\n'
TRIALS = Trials(("m",), ("s#a", "s#b"), np.array([0, 0]), np.array([0, 1]))
VECTORS = {"a": np.array([1, 2], np.float32), "b": np.array([[3, 4]], float)}


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


FILES = {
    "t.csv": TABLE,
    "t.csv.gz": gzip.compress(TABLE, mtime=0),
    "validated.tsv": b'client_id\tpath\tsentence\na\t0.mp3\t"so\nb\t1.mp3\tno"\n',
    "nemo.json": b'{"audio_filepath": "r.wav", "offset": 1, "duration": 2.5, "label": 7}\n',
    "raw.list": b'{"key": "u", "spk": "a", "wav": "cat r.wav |", "vad": [["1", "2"]]}\n',
    "kaldi/wav.scp": b"r1 r.wav\nr2 sph2pipe -c 2 'b.sph' | sox - -t wav - |\n",
    "kaldi/segments": b"u1 r1 0.5 2 0\nu2 r2 3 -1\n",
    "kaldi/utt2spk": b"u1 007\nu2 7\n",
    "kaldi/text": b"u1 good day\nu2\n",
    "recordings.json": json.dumps([CALL]).encode(),
    "supervisions.jsonl": json.dumps(TURN).encode(),
    "cuts.jsonl": json.dumps(CUT).encode(),
    "r.rttm": b"SPEAKER r 1 0 4 <NA> <NA> ann <NA> <NA>\nSPEAKER r 1 3 2.5 <NA> <NA> bo <NA>\n",
    "r.wav": b"",
    "trials.txt": b"modelid segmentid side targettype\nm s a target\nm s b nontarget\n",
    "scores.txt": b"m,s,A,target,1.5\nm,s,B,nontarget,-2\n",
    "v.ark": saved(lambda file: kaldiio.save_ark(file, VECTORS)),
    "v.ark.csv": b"id,seconds\na,2.5\nb,1\n",
    "text.ark": b"a  [ 1 2 ]\nb  [\n  3 4 ]\n",
    "compressed.ark": saved(lambda file: kaldiio.save_ark(file, {"b": VECTORS["b"]}, compression_method=2)),
    "v.scp": b"a v.ark:2[0:1]\n",
    "v.npz": saved(lambda file: np.savez(file, ids=["a"], vectors=VECTORS["b"])),
    "compressed.npz": saved(lambda file: np.savez_compressed(file, **VECTORS)),
}
READERS = {
    **{name: [lambda path: read_corpus(path.parent)] for name in FILES if name.startswith("kaldi/")},
    "trials.txt": [read_trials],
    "scores.txt": [lambda path: read_scores(path, TRIALS), read_keyed_scores],
    "v.ark.csv": [lambda path: read_corpus_with_vectors(path.with_suffix(""))],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    (folder / "kaldi").mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("name", [name for name, content in FILES.items() if content])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(folder, name, data):
    path, damaged = folder / name, data.draw(mutated(FILES[name]))
    for read in READERS.get(name, [read_corpus_with_vectors]):
        assert len(read(path)) > 0
        path.write_bytes(damaged)
        try:
            with suppress(CrossvoiceError):
                assert len(read(path)) > 0
        finally:
            path.write_bytes(FILES[name])
