"""Syllables by maximal onset: a vowel takes as many of the consonants before it as may begin an English word."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

import numpy as np

from crossvoice.arrays import Ints
from crossvoice.transcript.record import CONSONANTS, PHONES, VOWELS, Transcript

_FOLLOWERS = {
    "R": "P, B, T, D, K, G, F, TH, SH, S P, S T, S K",
    "L": "P, B, K, G, F, S, S P, S K",
    "W": "T, D, K, G, TH, S, HH, S K",
    "Y": "P, B, K, G, F, V, M, HH, S P, S K",
    **dict.fromkeys(("P", "T", "K", "F", "M", "N"), "S"),
}
_ONSETS = {
    (),
    *((consonant,) for consonant in CONSONANTS if consonant != "NG"),
    *((*start.split(), last) for last, starts in _FOLLOWERS.items() for start in starts.split(",")),
}


class Role(IntEnum):
    """The part that a phone plays in its syllable."""

    ONSET = 0
    NUCLEUS = 1
    CODA = 2


def syllable_starts(phones: Sequence[str]) -> list[int]:
    """Where each syllable of one word begins. A word with no vowel is one syllable."""
    nuclei = [i for i, phone in enumerate(phones) if phone in VOWELS]
    later = (
        next(start for start in range(before + 1, vowel + 1) if tuple(phones[start:vowel]) in _ONSETS)
        for before, vowel in pairwise(nuclei)
    )
    return [0, *later]


def syllables(transcript: Transcript) -> list[range]:
    """The phones of each syllable, by their numbers in the transcript."""
    names = [PHONES[phone] for phone in transcript.phones]
    words = pairwise([*np.flatnonzero(np.diff(transcript.word_of_phone, prepend=-1)).tolist(), len(names)])
    starts = [first + start for first, stop in words for start in syllable_starts(names[first:stop])]
    return [range(*bounds) for bounds in pairwise([*starts, len(names)])]


def roles(transcript: Transcript) -> Ints:
    """The `Role` of each phone of the transcript, [phones]."""
    is_vowel = transcript.phones < len(VOWELS)
    parts = np.where(is_vowel, Role.NUCLEUS, Role.ONSET)
    for syllable in syllables(transcript):
        nucleus = next((i for i in syllable if is_vowel[i]), syllable.stop)
        parts[nucleus + 1 : syllable.stop] = Role.CODA
    return parts


def syllables_in_word(transcript: Transcript) -> Ints:
    """For each phone of the transcript, the number of syllables in its word, [phones]."""
    vowels = np.bincount(transcript.word_of_phone[transcript.phones < len(VOWELS)], minlength=len(transcript.words))
    return vowels[transcript.word_of_phone]
