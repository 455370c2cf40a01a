"""The labelled recordings that a system learns from."""

import hashlib
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from operator import attrgetter
from typing import TypeVar

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.audio.signal import Source
from crossvoice.corpus.recording import Wording
from crossvoice.runtime.cache import cached
from crossvoice.runtime.grouping import by_key, grouped, numbered
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.packing import pack
from crossvoice.runtime.parallel import parallel_map
from crossvoice.systems.front_ends import VERSION, FrontEnd, observe
from crossvoice.systems.observation import Observation

T = TypeVar("T")

FEWEST_SPEAKERS = 4  # to hold any out

_MOST_SPEAKERS = 128
_MOST_TAKES = 6  # of one speaker


@dataclass(frozen=True, eq=False)
class Example:
    """A recording that is known to hold speech."""

    source: Source
    wording: Wording | None
    speaker: str
    condition: int
    session: str | None
    take: str  # recordings of one take are the same speech through different channels
    sex: str | None
    population: str | None  # speakers are compared only within one

    @property
    def kind(self) -> tuple[str | None, str | None]:
        """Speakers of different kinds are too easy to tell apart to make a fair trial."""
        return self.sex, self.population

    def sitting(self, across_sessions: bool) -> tuple[str, str | None]:
        """Equal for two recordings that are too alike to make a fair trial."""
        return self.speaker, self.session if across_sessions else self.take


@dataclass(frozen=True)
class TrainingSet:
    name: str
    conditions: tuple[str, ...]
    examples: tuple[Example, ...]

    @property
    def speakers(self) -> list[str]:
        return sorted({example.speaker for example in self.examples})

    def observations(self, front_end: FrontEnd) -> Sequence[Observation]:
        """Each example's observation, read from the cache when it is asked for."""
        return Lazy(lambda example: observe(example, front_end), self.examples)

    def features(self, front_end: FrontEnd) -> Sequence[Floats]:
        return Lazy(lambda observation: observation.frames, self.observations(front_end))

    def mapped(self, measure: Callable[[Observation], T], front_end: FrontEnd, label: str | None = None) -> Iterator[T]:
        """`measure` of each example's observation, in parallel."""
        return parallel_map(lambda example: measure(observe(example, front_end)), self.examples, label, anywhere=True)

    def profiles(self, front_end: FrontEnd) -> Floats:
        """[examples, ...] how each sounds."""
        return np.array(list(self.mapped(attrgetter("profile"), front_end)))

    def sample(self, most: int, seed: int) -> "TrainingSet":
        """At most so many examples, drawn speaker by speaker so that each keeps several."""
        if len(self.examples) <= most:
            return self
        voices = grouped(self.examples, attrgetter("speaker"))
        share = max(_MOST_TAKES * len(self.conditions), most // len(voices))  # so that a few cannot fill it
        rng = np.random.default_rng(seed)
        drawn = (voices[v][i] for v in rng.permutation(len(voices)) for i in rng.permutation(len(voices[v]))[:share])
        return self.having(list(islice(drawn, most)))

    def remembered(self, settings: object, kind: type[T], train: Callable[[], T]) -> T:
        """What `train` makes of these examples, from the cache if it has run on them with the same `settings`."""
        sounds = parallel_map(lambda example: example.source.fingerprint(), self.examples)
        contents = [
            (sound, each.wording, each.speaker, each.sex, each.condition)
            for sound, each in zip(sounds, self.examples, strict=True)
        ]
        digest = hashlib.sha256(pack((settings, contents))).hexdigest()
        return cached(f"{kind.__name__} {VERSION} {digest}", kind, train)

    def having(self, examples: Sequence[Example]) -> "TrainingSet":
        return replace(self, examples=tuple(examples))

    def without(self, speakers: Set[str]) -> "TrainingSet":
        return self.having([example for example in self.examples if example.speaker not in speakers])

    def in_condition(self, condition: int) -> "TrainingSet":
        return self.having([example for example in self.examples if example.condition == condition])

    def by_speaker_and_condition(self) -> dict[tuple[str, int], "TrainingSet"]:
        groups = by_key(self.examples, lambda example: (example.speaker, example.condition))
        return {key: self.having(examples) for key, examples in groups.items()}

    def repeated_speakers(self, rng: np.random.Generator) -> tuple[list[list[Example]], bool]:
        """A few takes from each of some speakers who can make target trials, and whether those cross sessions.

        They are speakers with several sessions or, if too few have, with several takes.
        """
        voices = grouped(self.examples, lambda each: each.speaker)
        chosen = [voice for voice in voices if len({each.session for each in voice} - {None}) > 1]
        across_sessions = len(chosen) >= FEWEST_SPEAKERS
        if not across_sessions:
            chosen = [voice for voice in voices if len({each.take for each in voice}) > 1]
        return [_some_takes(chosen[i]) for i in rng.permutation(len(chosen))[:_MOST_SPEAKERS]], across_sessions

    def other_populations(self, voices: list[list[Example]], rng: np.random.Generator) -> list[list[Example]]:
        """As many speakers again as `voices`, evenly from the populations that have none among them."""
        covered = {voice[0].population for voice in voices}
        rest = grouped((each for each in self.examples if each.population not in covered), attrgetter("speaker"))
        populations = grouped((rest[i] for i in rng.permutation(len(rest))), lambda voice: voice[0].population)
        return [_some_takes(voice) for each in populations for voice in each[: len(voices) // len(populations)]]

    def unlinked_pairs(self) -> list[tuple[str, str]]:
        """The pairs of conditions that no speaker was heard in."""
        heard: list[set[str]] = [set() for _ in self.conditions]
        for example in self.examples:
            heard[example.condition].add(example.speaker)
        pairs = zip(*np.triu_indices(len(heard), 1), strict=True)
        return [(self.conditions[a], self.conditions[b]) for a, b in pairs if not heard[a] & heard[b]]


def fair_trials(examples: Sequence[Example], across_sessions: bool) -> tuple[Bools, Bools]:
    """Which pairs [examples, examples] make a fair trial, each once, and which of those trials are targets."""
    sittings = numbered(each.sitting(across_sessions) for each in examples)
    kinds, speakers = numbered(each.kind for each in examples), numbered(each.speaker for each in examples)
    is_trial = (sittings[:, None] < sittings) & (kinds[:, None] == kinds)
    return is_trial, (speakers[:, None] == speakers)[is_trial]


def _some_takes(voice: list[Example]) -> list[Example]:
    """Takes are drawn from the sessions in turn."""
    sessions = (grouped(each, attrgetter("take")) for each in grouped(voice, attrgetter("session")))
    takes = [take for turn in zip_longest(*sessions) for take in turn if take]
    return [example for take in takes[:_MOST_TAKES] for example in take]
