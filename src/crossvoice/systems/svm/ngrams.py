"""A recording as the relative frequencies of its word N-grams."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from crossvoice.backend.rows import Rows
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.observation import Observation
from crossvoice.runtime.records import Record


class NgramExtractor(Record, frozen=True, tag="ngram", tag_field="kind"):
    """A vocabulary of word N-grams, which turns a recording into a sparse vector of their frequencies."""

    order: int
    vocabulary: tuple[str, ...]

    def vector(self, observation: Observation) -> Rows:
        """One row: the `frequencies` of the recording's words."""
        return self.frequencies(observation.said.words)

    def frequencies(self, words: Sequence[str]) -> Rows:
        """Each known N-gram's share of all those of its length in `words`."""
        shares = sorted(
            (self._columns[phrase], count / (len(words) - length + 1))
            for length in range(1, self.order + 1)
            for phrase, count in Counter(_ngrams(words, length)).items()
            if phrase in self._columns
        )
        columns, values = np.array(shares).reshape(-1, 2).T
        return Rows(
            values.astype(np.float32), columns.astype(np.int32), np.array([0, len(values)]), len(self.vocabulary)
        )

    def facts(self) -> dict[str, object]:
        """Nothing for the model's summary, which already gives the vocabulary's size as `features`."""
        return {}

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {phrase: column for column, phrase in enumerate(self.vocabulary)}


def train_ngram_extractor(texts: Iterable[tuple[str, Sequence[str]]], order: int, most: int) -> NgramExtractor:
    """The most frequent N-grams of (speaker, words) pairs, among those that two speakers use.

    A phrase that only one training speaker uses is no help with new speakers, and would put their words in the model.
    """
    counts: Counter[str] = Counter()
    first_speaker: dict[str, str] = {}
    shared = set()
    for speaker, words in texts:
        for phrase in (phrase for length in range(1, order + 1) for phrase in _ngrams(words, length)):
            counts[phrase] += 1
            if first_speaker.setdefault(phrase, speaker) != speaker:
                shared.add(phrase)
    if not shared:
        raise CrossvoiceError("No two speakers of the training corpus share a word. Give more speech, or its `text`.")
    vocabulary = sorted(shared, key=lambda phrase: (-counts[phrase], phrase))[:most]
    return NgramExtractor(order, tuple(sorted(vocabulary)))


def _ngrams(words: Sequence[str], length: int) -> Iterable[str]:
    return map(" ".join, zip(*(words[i:] for i in range(length)), strict=False))
