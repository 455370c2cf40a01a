"""Words, syllables, stretches and times, with no audio."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.corpus.recording import NoAudio, Recording
from crossvoice.systems.eigenchannel.selections import CONSTRAINTS
from crossvoice.transcript.record import PHONES, VOWELS, AlignedWord, Phone, Transcript, spread_evenly
from crossvoice.transcript.stretches import LONGEST_SECONDS, stretches
from crossvoice.transcript.syllables import syllable_starts
from crossvoice.transcript.transcription import Transcription, word_error_rates
from crossvoice.transcript.words import spoken_words


def said(*words):
    """Each phone lasts a second."""
    ends = np.cumsum([len(word.split()) for word in words])
    return Transcript.of(
        AlignedWord(word, first, end, tuple(Phone(p, first + i, first + i + 1) for i, p in enumerate(word.split())))
        for word, first, end in zip(words, [0, *ends], ends, strict=False)
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It\N{RIGHT SINGLE QUOTATION MARK}s 11 o'clock, Mr. Brontë!", "it's eleven o'clock mister bronte"),
        ("[noise] 'HALF-RIPE' <unk> was(2)", "half ripe was"),
        ("the 21st of 1,200 in 1984", "the twenty first of one thousand two hundred in nineteen eighty four"),
    ],
)
def test_text_becomes_the_words_that_are_spoken(text, words):
    assert spoken_words(text) == words.split()


@given(st.text())
def test_spoken_words_hold_no_spaces_and_stay_as_they_are(text):
    words = spoken_words(text)
    assert " ".join(words).split() == words == spoken_words(" ".join(words))


@pytest.mark.parametrize(
    "word", ["EH K . S T R AH", "S IH NG . ER", "AE T . L AH S", "K R IY . EY T", "AH . P L AY", "HH M", "AE N . S ER"]
)
def test_syllables_take_the_longest_onset_that_english_allows(word):
    lengths = [len(syllable.split()) for syllable in word.split(".")]
    assert syllable_starts(word.replace(".", "").split()) == [0, *np.cumsum(lengths[:-1])]


@given(st.lists(st.sampled_from(PHONES), min_size=1, max_size=12))
def test_every_syllable_has_one_vowel(phones):
    vowels = [sum(p in VOWELS for p in phones[a:b]) for a, b in pairwise([*syllable_starts(phones), len(phones)])]
    assert set(vowels) == {int(any(p in VOWELS for p in phones))}


def test_each_constraint_picks_its_phones_and_syllables_stop_at_words():
    transcript = said("AE N", "EH K S T R AH", "N AY T")
    picked = {name: " ".join(PHONES[p] for p in transcript.phones[of(transcript)]) for name, of in CONSTRAINTS.items()}
    assert picked == {
        "nuclei": "AE EH AH AY",
        "onsets": "S T R N",
        "codas": "N K T",
        "n": "N N",
        "one-syllable-words": "AE N N AY T",
    }
    assert not any(len(of(Transcript.of([]))) for of in CONSTRAINTS.values())


def test_times_follow_the_speech_when_pauses_are_taken_out():
    spans = np.array([[0.5, 2], [8, 10]])
    kept = said("AE N", "EH K S T R AH", "N AY T").within(spans).joined_up(spans)
    assert kept.words == ("AE N", "N AY T")
    assert kept.phone_at(np.array([0.2, 1, 2, 3, 3.6])).tolist() == [0, 1, 2, 3, -1]


@given(st.lists(st.tuples(st.floats(0.01, 8), st.floats(0.05, 50)), min_size=1, max_size=60))
def test_stretches_are_short_and_cover_all_the_speech_once(pauses_and_lengths):
    spans = np.cumsum(pauses_and_lengths).reshape(-1, 2)
    starts, ends = np.array(stretches(spans, spans[-1, 1])).T
    assert (ends - starts).max() <= LONGEST_SECONDS + 1e-9
    assert (starts[1:] >= ends[:-1] - 1e-9).all()
    covered = (np.minimum(ends, spans[:, 1:]) - np.maximum(starts, spans[:, :1])).clip(0).sum(axis=1)
    np.testing.assert_allclose(covered, spans[:, 1] - spans[:, 0])


def test_word_errors_are_counted_in_each_condition():
    def heard(condition, words, reference):
        recording = Recording("id", NoAudio("id"), labels={"condition": condition})
        return Transcription(recording, Transcript.of(spread_evenly(words.split(), 0, 1)), reference)

    rates = word_error_rates(
        [
            heard("a", "one too three", "One, two, 3."),
            heard("a", "oh yes", "yes"),
            heard("b", "", "no"),
            heard("c", "x", None),
        ]
    )
    assert [(each.condition, each.recordings, each.wer) for each in rates] == [("a", 2, 0.5), ("b", 1, 1.0)]
