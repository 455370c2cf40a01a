"""Turns written in another toolkit's format come back with their speakers, sides, times and words."""

import json

import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.vectors import read_vectors

names = st.text("aZ07é_-.,;'\"#", min_size=1, max_size=4)
quarters = st.integers(1, 400).map(lambda count: count / 4)
texts = st.lists(names, min_size=1, max_size=3).map(" ".join)
turns = st.lists(st.tuples(names, st.sampled_from([0, 1]), quarters, quarters, texts), min_size=1, max_size=4)
CALL = {"id": "r", "duration": 999, "sources": [{"type": "file", "channels": [0, 1], "source": "r.wav"}]}


def write_kaldi(folder, turns):
    (folder / "wav.scp").write_text("r r.wav\n")
    columns = {"utt2spk": "{0}", "segments": "r {2} {end} {1}", "text": "{4}"}
    for name, form in columns.items():
        lines = (f"u{i} {form.format(*turn, end=turn[2] + turn[3])}\n" for i, turn in enumerate(turns))
        (folder / name).write_text("".join(lines), "utf-8")


def supervisions(turns):
    fields = ("speaker", "channel", "start", "duration", "text")
    return [
        {"id": f"u{i}", "recording_id": "r", **dict(zip(fields, turn, strict=True))} for i, turn in enumerate(turns)
    ]


def write_supervisions(folder, turns):
    (folder / "recordings.jsonl").write_text(json.dumps(CALL))
    (folder / "supervisions.json").write_text(json.dumps(supervisions(turns), indent=2))


def write_cuts(folder, turns):
    cuts = (each | {"recording": CALL, "supervisions": [each | {"start": 0}]} for each in supervisions(turns))
    lines = (json.dumps({key: value for key, value in cut.items() if key != "recording_id"}) for cut in cuts)
    (folder / "cuts.jsonl").write_text("\n".join(lines))


@pytest.mark.parametrize("write", [write_kaldi, write_supervisions, write_cuts])
@given(turns=turns)
def test_segments_with_transcripts(tmp_path_factory, write, turns):
    (folder := tmp_path_factory.getbasetemp() / write.__name__).mkdir(exist_ok=True)
    write(folder, turns)
    assert [(each.speaker, each.source.side, each.source.spans, each.labels) for each in read_corpus(folder)] == [
        (speaker, channel + 1, ((start, start + length),), {"text": text})
        for speaker, channel, start, length, text in turns
    ]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 20), st.integers(0, 6)), max_size=6))
def test_rttm_gives_each_speaker_the_seconds_in_which_they_talk_alone(tmp_path_factory, turns):
    turns = [*turns, ("a", 30, 1)]
    (folder := tmp_path_factory.getbasetemp() / "rttm").mkdir(exist_ok=True)
    (folder / "r.wav").touch()
    lines = (f"SPEAKER r 1 {start} {length} <NA> <NA> {name} <NA> <NA>\n" for name, start, length in turns)
    (folder / "r.rttm").write_text("".join(lines))
    talking = {second: {name for name, at, length in turns if at <= second < at + length} for second in range(31)}
    assert {
        second: {each.speaker}
        for each in read_corpus(folder)
        for start, end in each.source.spans
        for second in range(int(start), int(end))
    } == {second: names for second, names in talking.items() if len(names) == 1}


rows = st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=3, max_size=3)


@given(st.dictionaries(names, rows, min_size=1, max_size=4), st.sampled_from([(3,), (1, 3)]), st.booleans())
def test_vectors_that_kaldiio_wrote(tmp_path_factory, vectors, shape, text):
    ark, scp = (tmp_path_factory.getbasetemp() / name for name in ("trip.ark", "trip.scp"))
    arrays = {id: np.array(row, np.float32).reshape(shape) for id, row in vectors.items()}
    kaldiio.save_ark(str(ark), arrays, scp=str(scp), text=text)
    for path in (ark, scp):
        assert {id: vector.tolist() for id, vector in read_vectors([path]).items()} == vectors
