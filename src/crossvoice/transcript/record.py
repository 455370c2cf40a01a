"""Words and phones with their times."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record

VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
PHONES = VOWELS + CONSONANTS  # ARPAbet, without stress

_SQUEEZED_SECONDS = 0.035  # Judgement: a phone at the aligner's minimum of three frames was probably forced in
# Judgement: plausibility falls from 1 to 0 as the shares of skipped words and squeezed phones add up from the first of
# these to the second. docs/transcripts.md gives the measured rates of detection and false alarm.
_MISFIT = (0.28, 0.38)


class Passage(Record, frozen=True):
    """Words that are spoken somewhere between two times, in seconds."""

    words: tuple[str, ...]
    start: float
    end: float


class Phone(NamedTuple):
    """An ARPAbet phone with its times, in seconds."""

    name: str
    start: float
    end: float


class AlignedWord(NamedTuple):
    """A word with its times, in seconds, and its phones."""

    text: str
    start: float
    end: float
    phones: tuple[Phone, ...] = ()  # none if it is not in the dictionary, or could not be found in the audio


class Transcript(Record, frozen=True):
    """The words and phones of a recording, with their times."""

    words: tuple[str, ...]
    word_spans: Floats  # [words, 2] seconds
    phones: Ints  # [phones] places in PHONES
    phone_spans: Floats  # [phones, 2] seconds
    word_of_phone: Ints  # [phones]

    @classmethod
    def of(cls, words: Iterable[AlignedWord]) -> "Transcript":
        """A transcript of aligned words, which are in order of time."""
        words = list(words)
        phones = [phone for word in words for phone in word.phones]
        return cls(
            tuple(word.text for word in words),
            np.array([(word.start, word.end) for word in words]).reshape(-1, 2),
            np.array([PHONES.index(phone.name) for phone in phones], np.int8),
            np.array([(phone.start, phone.end) for phone in phones]).reshape(-1, 2),
            np.repeat(np.arange(len(words)), [len(word.phones) for word in words]).astype(np.int32),
        )

    @property
    def aligned_words(self) -> int:
        """The number of words whose phones were found."""
        return len(np.unique(self.word_of_phone))

    @property
    def plausibility(self) -> float:
        """1 if the words fit their audio as true ones do, falling to 0 as more are passed over or squeezed in.

        Counts start from those of a short true sentence, so that one odd word decides nothing.
        """
        passed_over = (len(self.words) - self.aligned_words) / (len(self.words) + 10)
        squeezed = (np.count_nonzero(np.diff(self.phone_spans) < _SQUEEZED_SECONDS) + 5) / (len(self.phones) + 30)
        return float(np.interp(passed_over + squeezed, _MISFIT, (1, 0)))

    def within(self, spans: Floats) -> "Transcript":
        """The words that reach into any of the ordered `spans` [spans, 2], with all their phones."""
        starts, ends = self.word_spans.T
        kept = np.searchsorted(spans[:, 1], starts, side="right") < np.searchsorted(spans[:, 0], ends)
        kept_phones = kept[self.word_of_phone]
        return Transcript(
            tuple(word for word, wanted in zip(self.words, kept, strict=True) if wanted),
            self.word_spans[kept],
            self.phones[kept_phones],
            self.phone_spans[kept_phones],
            (np.cumsum(kept) - 1)[self.word_of_phone[kept_phones]],
        )

    def joined_up(self, spans: Floats) -> "Transcript":
        """The transcript, retimed for the audio that is left when only `spans` [spans, 2] are kept and joined."""
        ends = np.cumsum(spans[:, 1] - spans[:, 0])
        knots = spans.ravel(), np.column_stack([np.append(0, ends[:-1]), ends]).ravel()
        word_spans, phone_spans = np.interp(self.word_spans, *knots), np.interp(self.phone_spans, *knots)
        return Transcript(self.words, word_spans, self.phones, phone_spans, self.word_of_phone)

    def phone_at(self, times: Floats) -> Ints:
        """The number of the phone that is being spoken at each time, or -1."""
        latest = np.searchsorted(self.phone_spans[:, 0], times, side="right") - 1
        return np.where(times < np.append(self.phone_spans[:, 1], -np.inf)[latest], latest, -1)


def spread_evenly(words: Sequence[str], start: float, end: float) -> list[AlignedWord]:
    """Give words whose times are not known equal shares of the time from `start` to `end`, and no phones."""
    edges = np.linspace(start, end, len(words) + 1).tolist()
    return list(map(AlignedWord, words, edges, edges[1:]))
