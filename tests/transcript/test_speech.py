"""Recognition and alignment of the demo's clips."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import crossvoice
from crossvoice.audio.signal import Samples
from crossvoice.cli import app
from crossvoice.corpus.recording import Corpus, TimedWord
from crossvoice.demo.story import CLIPS
from crossvoice.frontend.extraction import extract
from crossvoice.runtime.hub import read_file
from crossvoice.transcript import recognition
from crossvoice.transcript.record import PHONES
from crossvoice.transcript.transcriber import Transcriber
from crossvoice.transcript.words import spoken_words

CORPUS = crossvoice.read_corpus(CLIPS / "clips.csv")
JOHN = next(each for each in CORPUS if each.source.path.name == "john-test.opus")
WORDS = spoken_words(JOHN.wording)
transcript = Transcriber.of(recognition.DEFAULT_RECOGNISER).transcript


def run(*arguments):
    return json.loads(
        CliRunner().invoke(app, ["transcribe", *map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


def test_each_word_gets_its_phones_and_vowels_are_where_the_voice_is_loud():
    said, audio = transcript(JOHN.source, JOHN.wording), JOHN.source.read()
    assert said.aligned_words >= len(WORDS) - 1
    assert [PHONES[p] for p in said.phones[said.word_of_phone == WORDS.index("van")]] == ["V", "AE", "N"]
    assert (np.diff(said.phone_spans.ravel()) > -1e-9).all()

    def level(names):
        spans = said.phone_spans[np.isin(said.phones, [PHONES.index(name) for name in names.split()])]
        return np.median([audio.between(*span).samples.std() for span in spans])

    assert level("AE AA AO EH") > 2.5 * level("K T F S")


def test_threads_that_align_at_once_get_what_each_would_alone():
    def spans(recording):
        return transcript(recording.source, recording.wording, use_cache=False).phone_spans.tolist()

    clips = CORPUS.recordings[1:8:2]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(spans, clips)) == list(map(spans, clips))


def test_unknown_wrong_and_missing_words_lose_only_themselves():
    clean = transcript(JOHN.source, JOHN.wording)
    words = [*WORDS[:5], "zxqv", *WORDS[6:14], "elephant", *WORDS[14:24], *WORDS[26:]]
    said = transcript(JOHN.source, " ".join(words))
    assert said.words == tuple(words)
    assert 5 not in said.word_of_phone
    for word in ("garage", "ready", "radiator", "shelves", "saturday"):
        np.testing.assert_allclose(said.word_spans[words.index(word)], clean.word_spans[WORDS.index(word)], atol=0.05)


def test_long_audio_is_aligned_window_by_window_across_a_long_silence():
    audio, clean = JOHN.source.read(), transcript(JOHN.source, JOHN.wording)
    hush = np.random.default_rng(0).normal(0, 1e-4, 50 * audio.rate).astype(np.float32)
    source = Samples(np.concatenate([np.tile(audio.samples, 4), hush, audio.samples]), audio.rate)
    said = transcript(source, " ".join(WORDS * 5))
    offsets = np.array([0, 1, 2, 3, 4]) * audio.seconds + [0, 0, 0, 0, 50]
    errors = said.word_spans[:, 0] - np.add.outer(offsets, clean.word_spans[:, 0]).ravel()
    assert (np.abs(errors) < 0.1).mean() > 0.95


def test_the_text_of_another_recording_is_pointed_out(caplog):
    wrong = replace(JOHN, id="wrong", labels=CORPUS.recordings[1].labels)
    crossvoice.transcribe_corpus(Corpus("both", (JOHN, wrong)))
    assert "badly in 'wrong'. " in caplog.text
    front_end = crossvoice.make_recipe("mllr-svm").systems["mllr-svm"].front_end(CORPUS)
    misfit, fit = (extract(clip.source, [front_end], clip.wording)[0].word_fit for clip in (wrong, JOHN))
    assert misfit < 0.5 < fit == 1


def test_text_far_too_long_for_its_audio_keeps_its_words():
    audio = JOHN.source.read().between(0, 2)
    said = transcript(Samples(audio.samples, audio.rate), " ".join(WORDS * 10))
    assert len(said.words) == 10 * len(WORDS)
    assert said.word_spans.max() <= 2.01


def test_timed_words_are_looked_for_near_their_times_and_those_past_the_end_are_dropped():
    clean = transcript(JOHN.source, JOHN.wording)
    timed = tuple(map(TimedWord, clean.words, *clean.word_spans.T.tolist()))
    said = transcript(JOHN.source, (*timed[14:], TimedWord("late", 500, 501)))
    assert said.words == clean.words[14:]
    assert np.median(np.abs(said.word_spans - clean.word_spans[14:])) < 0.03


def test_the_command_recognises_counts_errors_caches_and_reads_its_own_ctm(tmp_path, monkeypatch):
    table = tmp_path / "clips.csv"
    table.write_text(f'id,path,condition,text\nmy clip 1,{JOHN.source.path},mic,"{JOHN.wording}"\n')
    files = "--out", tmp_path / "words.ctm", "--phones", tmp_path / "phones.ctm"
    (errors,) = run(table, "--recognise", *files)["word_errors"]
    assert errors["condition"] == "mic"
    assert errors["wer"] < 0.15
    assert " AE\n" in (tmp_path / "phones.ctm").read_text()

    monkeypatch.delattr(recognition.Moonshine, "recognise")
    assert run(table, "--ctm", tmp_path / "words.ctm")["word_errors"] == [errors]
    (said,) = run(JOHN.source.path)["transcripts"]
    assert "crack in the radiator" in said["text"]
    assert "K_R_AE_K" in [each["text"] for each in said["syllables"]]
    with pytest.raises(crossvoice.CrossvoiceError, match="would be lost"):
        run(JOHN.source.path, "--out", table)


def test_a_decoder_that_repeats_itself_is_noticed():
    assert recognition._period([9, *[4, 5, 6] * 6]) == 3
    assert recognition._period([*range(30), 7, 7, 7]) == 0


def test_a_model_accepts_its_recogniser_moved_and_refuses_it_changed(tmp_path, monkeypatch):
    for name in recognition._FILES:
        content = read_file(f"{recognition.DEFAULT_RECOGNISER}/{name}", remedy="")
        for folder in ("moved", "changed"):
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_bytes(content)
    trained_with = Transcriber.of(str(tmp_path / "changed"), phones=False)
    assert trained_with.sha256 == Transcriber.of(recognition.DEFAULT_RECOGNISER).sha256
    vocabulary = tmp_path / "changed/tokenizer.json"
    vocabulary.write_bytes(vocabulary.read_bytes().replace(b"crack", b"track"))
    with pytest.raises(crossvoice.CrossvoiceError, match="not the recogniser that this model was trained with"):
        trained_with.transcript(JOHN.source, use_cache=False)
    monkeypatch.setenv("CROSSVOICE_RECOGNISER", str(tmp_path / "moved"))
    assert "crack" in trained_with.transcript(JOHN.source, use_cache=False).words


def test_a_missing_recogniser_or_extra_is_named(monkeypatch):
    with pytest.raises(crossvoice.CrossvoiceError, match="no file or folder at /nowhere"):
        Transcriber.of("/nowhere").transcript(JOHN.source)
    monkeypatch.setitem(sys.modules, "num2words", None)
    with pytest.raises(crossvoice.CrossvoiceError, match=r"\.\[asr\]"):
        spoken_words("7")
