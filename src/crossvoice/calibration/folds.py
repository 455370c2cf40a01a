"""Holding speakers out of training, for calibration and for a system's own choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from operator import attrgetter

import numpy as np

from crossvoice.arrays import Bools, Ints
from crossvoice.calibration.trial_rule import TrialRule
from crossvoice.frontend.training_set import MOST_TAKES, Example, TrainingSet
from crossvoice.runtime.grouping import grouped, numbered

FEWEST_SPEAKERS = 4  # Judgement: with fewer speakers who can make target trials, none are held out
MOST_SPEAKERS = 128  # Judgement: bounds the time that calibration takes

Voice = list[Example]  # some recordings of one speaker


@dataclass(frozen=True)
class Fold:
    """The recordings of speakers who are held out of training together, and are scored against one another."""

    examples: Sequence[Example]
    across_sessions: bool  # if not, too few speakers have several sessions, and a take counts as one

    @property
    def speakers(self) -> set[str]:
        """The names of the held-out speakers."""
        return {example.speaker for example in self.examples}

    def numbered(self, *labels: str) -> Ints:
        """[examples] numbers that are equal where all these fields of the examples are."""
        return numbered(map(attrgetter(*labels), self.examples))

    @property
    def sessions(self) -> Ints:
        """[examples] a number for each one's session, or for its take if `across_sessions` is false."""
        return self.numbered("speaker", "session" if self.across_sessions else "take")

    def key(self) -> tuple[Bools, Bools]:
        """Which pairs [examples, examples] are trials, in one direction only, and which [trials] are targets."""
        sessions, everyone = self.sessions, np.arange(len(self.examples))
        rule = TrialRule(self.numbered("speaker"), [sessions], [self.numbered("stratum")])
        is_trial, is_target = rule.key(everyone, everyone)
        is_trial &= sessions[:, None] < sessions
        return is_trial, is_target[is_trial]


def deal_folds(voices: Sequence[Voice], count: int, across_sessions: bool, most: int | None = None) -> list[Fold]:
    """Assign the speakers to `count` folds in turn. A fold keeps its first `most` recordings."""
    return [
        Fold([example for voice in voices[first::count] for example in voice][:most], across_sessions)
        for first in range(count)
    ]


def repeated_speakers(data: TrainingSet, rng: np.random.Generator) -> tuple[list[Voice], bool]:
    """A few takes of some speakers who can make target trials, and whether those trials cross sessions.

    They are speakers with several sessions or, if too few have, with several takes.
    """
    voices = grouped(data.examples, attrgetter("speaker"))
    across_sessions = sum(is_repeated(voice, True) for voice in voices) >= FEWEST_SPEAKERS
    chosen = [voice for voice in voices if is_repeated(voice, across_sessions)]
    return [some_takes(chosen[i]) for i in rng.permutation(len(chosen))[:MOST_SPEAKERS]], across_sessions


def is_repeated(voice: Voice, across_sessions: bool) -> bool:
    """Whether a speaker has several sessions or, if not `across_sessions`, several takes."""
    return len({example.session if across_sessions else example.take for example in voice} - {None}) > 1


def some_takes(voice: Voice) -> Voice:
    """A few of a speaker's takes, spread over their sessions."""
    sessions = (grouped(session, attrgetter("take")) for session in grouped(voice, attrgetter("session")))
    takes = [take for turn in zip_longest(*sessions) for take in turn if take]
    return [example for take in takes[:MOST_TAKES] for example in take]
