from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice import CrossvoiceError, read_corpus, with_ctm, write_ctm
from crossvoice.audio.file import AudioFile
from crossvoice.corpus.recording import Corpus, NoAudio, Recording, TimedWord

CALL = ";; a call\ncall A 1.0 0.5 hello 0.9\r\ncall B 2 0.5 yes\n\ncall B 11.0 1.0 and NA lex spk\ncall B 21 .5 bye\n"


def words_of(recording, text, folder):
    (path := folder / "words.ctm").write_text(text, encoding="utf-8-sig")
    return with_ctm(Corpus("corpus", (recording,)), [path]).recordings[0].wording


def test_a_files_words_go_to_the_side_and_the_spans_that_a_recording_takes(tmp_path):
    part = Recording("part", AudioFile("audio/call.sph", "b", ((10, 15), (20, None))), labels={"text": "unused"})
    assert words_of(part, CALL, tmp_path) == (("and", 1, 2), ("bye", 6, 6.5))
    assert words_of(Recording("left", AudioFile("call.wav", "a")), CALL, tmp_path) == (("hello", 1, 1.5),)
    with pytest.raises(CrossvoiceError, match="Give 'both' a `side`"):
        words_of(Recording("both", AudioFile("call.wav")), CALL, tmp_path)


def test_kaldi_segments_take_the_words_of_their_wav_scp_id(tmp_path):
    (tmp_path / "wav.scp").write_text("sw1-B sox call.wav -t wav - remix 2 |\n")
    (tmp_path / "segments").write_text("u1 sw1-B 10 15\n")
    (segment,) = read_corpus(tmp_path)
    assert words_of(segment, "sw1-B 1 2 1 no\nsw1-B 1 11 1 yes\n", tmp_path) == (("yes", 1, 2),)


def test_a_recording_that_it_lacks_is_named_and_a_ctm_that_fits_none_is_refused(tmp_path, caplog):
    other = Recording("other", NoAudio("other"), labels={"text": "mine"})
    with pytest.raises(CrossvoiceError, match="words for 'call', and for no recording here, such as 'other'"):
        words_of(other, CALL, tmp_path)
    both = Corpus("corpus", (other, Recording("left", AudioFile("call.wav", "a"))))
    assert with_ctm(both, [tmp_path / "words.ctm"]).recordings[0].wording == "mine"
    assert "no words for 'other'" in caplog.text


def test_a_name_that_files_in_two_folders_share_is_refused(tmp_path):
    (tmp_path / "words.ctm").write_text(CALL)
    corpus = Corpus("corpus", tuple(Recording(folder, AudioFile(f"{folder}/call.wav", "a")) for folder in "xy"))
    with pytest.raises(CrossvoiceError, match="'call' could be"):
        with_ctm(corpus, [tmp_path / "words.ctm"])


@pytest.mark.parametrize("line", ["call A 1,5 0,5 hello", "call A -1 2 hello", "call A * * <ALT>", "call Q 1 1 hello"])
def test_a_bad_line_is_named(line, tmp_path):
    with pytest.raises(CrossvoiceError, match="line 2"):
        words_of(Recording("call", NoAudio("call")), f"call A 0 1 fine\n{line}\n", tmp_path)


@given(
    st.from_regex(r"[a-zé0-9]+( [a-z0-9]+){0,3}", fullmatch=True),
    st.lists(st.tuples(st.from_regex(r"[a-z']+", fullmatch=True), st.integers(1, 400)), min_size=1),
)
def test_what_is_written_is_read_back(tmp_path_factory, id, words):
    path = tmp_path_factory.mktemp("ctm") / "words.ctm"
    timed = tuple(TimedWord(text, 100 * i, 100 * i + quarters / 4) for i, (text, quarters) in enumerate(words))
    write_ctm(path, [(id, timed)])
    assert with_ctm(Corpus("corpus", (Recording(id, NoAudio(id)),)), [path]).recordings[0].wording == timed


@given(st.integers(0, len(CALL)), st.integers(0, 6), st.text(max_size=4))
def test_a_damaged_file_gives_ordered_words_or_a_refusal(tmp_path_factory, place, lost, added):
    recording = Recording("call", AudioFile("call.wav", "b"))
    with suppress(CrossvoiceError):
        words = words_of(recording, CALL[:place] + added + CALL[place + lost :], tmp_path_factory.mktemp("ctm")) or ()
        assert all(0 <= word.start <= word.end for word in words)
        assert [word.start for word in words] == sorted(word.start for word in words)
