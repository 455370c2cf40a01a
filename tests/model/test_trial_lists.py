"""Decisions, all pairs and warnings for lists of trials, held against `verify` and `compare`."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import crossvoice as cv
from crossvoice.cli import app
from crossvoice.corpus.recording import NoAudio
from crossvoice.corpus.scores import read_keyed_scores, read_scores
from crossvoice.demo.story import CLIPS

VOICES = "cori", "john", "norman"


def corpus(*clips, **labels):
    sources = [cv.AudioFile.parse(clip, CLIPS) for clip in map(str, clips)]
    return cv.Corpus(
        "clips", tuple(cv.Recording(source.name.split("/")[-1], source, None, labels) for source in sources)
    )


ENROLL = corpus(*(f"{voice}-enroll.opus#0-12" for voice in VOICES))
TEST = corpus(*(f"{voice}-test.opus{part}" for voice in VOICES for part in ("", "#0-2.5")))


@pytest.fixture(scope="module")
def model():
    return cv.load_model()


def test_all_pairs_are_decided_as_verify_decides(model, tmp_path):
    gallery = cv.Gallery(tmp_path / "voices.db", model=model)
    for recording in ENROLL:
        gallery.enroll(recording.id, recording.source)
    decisions = set()
    for at in (cv.FalseAcceptRate(), cv.DetectionCost(0.01)):
        scored = cv.score_trials(model, ENROLL, TEST, at=at)
        verified = [gallery.verify(known.id, test.source, at=at) for known in ENROLL for test in TEST]
        assert scored.scores == pytest.approx([result.llr for result in verified], abs=1e-3)
        assert scored.accepted.tolist() == [result.accepted for result in verified]
        decisions.add(tuple(scored.accepted))
    assert len(decisions) == 2
    assert all(any(accepted) and not all(accepted) for accepted in decisions)


def test_decisions_stay_with_their_trials_when_a_recording_is_skipped(model):
    whole = cv.score_trials(model, ENROLL, TEST, at=cv.FalseAcceptRate())
    spoilt = cv.Corpus("spoilt", (*corpus("missing.wav"), *TEST))
    rest = cv.score_trials(model, ENROLL, spoilt, at=cv.FalseAcceptRate(), skip_unusable=True)
    assert rest.accepted.tolist() == whole.accepted.tolist()
    assert "3 of 21 trials have no score." in rest.warnings


def test_too_many_pairs_are_refused_before_any_audio_is_read(model):
    many = cv.Corpus("many", tuple(cv.Recording(str(i), NoAudio(str(i))) for i in range(7072)))
    with pytest.raises(cv.CrossvoiceError, match="50,013,184 pairs, and the limit is 50,000,000"):
        cv.score_trials(model, many, many)


def warning(scored, words):
    return "".join(text for text in scored.warnings if words in text)


def test_clean_trials_draw_no_warning(model):
    assert cv.score_trials(model, ENROLL, corpus("cori-test.opus", "john-test.opus")).warnings == ()


def test_a_recording_on_both_sides_is_named_only_where_the_two_meet(model, tmp_path):
    audio = ENROLL.recordings[1].source.read()
    soundfile.write(tmp_path / "copy.wav", audio.samples / 2, audio.rate)
    test = corpus("cori-enroll.opus#12-20", tmp_path / "copy.wav", "norman-test.opus")
    found = warning(cv.score_trials(model, ENROLL, test), "both sides")
    assert found.endswith("'cori-enroll.opus#12-20', 'copy.wav'.")
    ids = ([recording.id for recording in side] for side in (ENROLL, test))
    apart = cv.Trials(*ids, np.array([1, 0, 2]), np.array([0, 1, 2]))
    assert not warning(cv.score_trials(model, ENROLL, test, apart), "both sides")
    assert not warning(cv.score_trials(model, ENROLL, test, checks=False), "both sides")


def test_a_vector_on_both_sides_is_named_in_a_short_note(model, protocol):
    vectors = cv.embed_corpus(cv.read_corpus(protocol.enroll), model.embedder)
    assert warning(cv.score_trials(model, vectors, vectors), "both sides").endswith(" and 11 more.")


def test_a_stranger_in_an_enrolment_and_a_second_talker_are_named(model, tmp_path):
    known = corpus(
        "cori-enroll.opus#0-10", "cori-enroll.opus#10-20", "cori-test.opus", "john-enroll.opus", model="cori"
    )
    first, second = (cv.AudioFile(CLIPS / f"{voice}-test.opus").read() for voice in ("kristin", "norman"))
    soundfile.write(tmp_path / "two.wav", np.concatenate([first.samples, second.samples]), first.rate)
    scored = cv.score_trials(model, known, corpus(tmp_path / "two.wav", "ljspeech-test.opus"))
    assert warning(scored, "do not sound like").endswith(": 'john-enroll.opus'.")
    assert warning(scored, "two talkers").endswith(": 'two.wav'.")


def test_an_operating_point_out_of_reach_is_reported(model):
    scored = cv.score_trials(model, ENROLL, TEST, at=cv.DetectionCost(1e-30))
    assert "in 18 of 18 trials" in warning(scored, "more evidence than the model can ever give")
    assert not scored.accepted.any()


def test_raw_scores_give_no_decisions(model):
    with pytest.raises(cv.CrossvoiceError, match="no decisions"):
        cv.score_trials(model, ENROLL, TEST, raw=True, at=cv.FalseAcceptRate())


def test_the_command_writes_decisions_that_evaluate_reads(model, protocol, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    score = "score", "--enroll", protocol.enroll, "--test", protocol.test, "--out"
    answer = json.loads(run(*score, tmp_path / "all", "--decisions", "--prior", 0.5, "--json").stdout)
    rows = [line.split() for line in (tmp_path / "all").read_text().splitlines()]
    assert len(rows) == answer["trials"] == 16 * 32
    assert [row[3] for row in rows] == ["accept" if float(row[2]) > 0 else "reject" for row in rows]
    assert answer["accepted"] == sum(row[3] == "accept" for row in rows)
    assert answer["model"]["calibrated_on"] == model.training.calibration_corpus
    assert str(model.identity) in run(*score, tmp_path / "listed", "--trials", protocol.trials).stdout
    decided, plain = (
        cv.evaluate(tmp_path / name, trials=protocol.trials, resamples=0).systems[0].pooled.rates
        for name in ("all", "listed")
    )
    assert decided.cllr == pytest.approx(plain.cllr, abs=1e-4)
    assert run(*score, tmp_path / "other", "--far", 0.1).exit_code == 2


@pytest.mark.parametrize("ids", [("a", "b"), ("1", "2"), ("accept", "reject"), ("0.5", "1.5")])
@pytest.mark.parametrize("accepted", [[True, False], [False, False]])
def test_a_file_with_decisions_gives_back_its_scores(ids, accepted, tmp_path):
    trials = cv.Trials(ids, ids, np.array([0, 1]), np.array([1, 1]))
    cv.write_scores(tmp_path / "scores", trials, np.array([1.0, 0.0]), accepted=np.array(accepted))
    assert read_scores(tmp_path / "scores", replace(trials, enroll=np.array([1, 0]))).tolist() == [0, 1]


def test_decisions_are_never_taken_for_the_key(tmp_path):
    (tmp_path / "scores").write_text("a b 2.5 accept\na c 0.5 reject\n")
    with pytest.raises(cv.CrossvoiceError, match="does not say target"):
        read_keyed_scores(tmp_path / "scores")
    (tmp_path / "scores").write_text("a b 2.5 accept nontarget\na c 0.5 reject target\n")
    assert read_keyed_scores(tmp_path / "scores")[1].tolist() == [False, True]
