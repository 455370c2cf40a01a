"""Which frames each subsystem of an eigenchannel GMM sees: all, mapped to one sex and handset, or constrained ones."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.conditions.ubms import ConditionUbms, train_condition_ubms
from crossvoice.frontend.cepstra import Cepstrum
from crossvoice.frontend.feature_mapping import map_features
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.records import Record
from crossvoice.transcript.record import PHONES, Transcript
from crossvoice.transcript.syllables import Role, roles, syllables_in_word

Constraint = Literal["nuclei", "onsets", "codas", "n", "one-syllable-words"]

CONSTRAINTS: Mapping[Constraint, Callable[[Transcript], Bools]] = {
    "nuclei": lambda transcript: roles(transcript) == Role.NUCLEUS,
    "onsets": lambda transcript: roles(transcript) == Role.ONSET,
    "codas": lambda transcript: roles(transcript) == Role.CODA,
    "n": lambda transcript: transcript.phones == PHONES.index("N"),
    "one-syllable-words": lambda transcript: syllables_in_word(transcript) == 1,
}

_MAPPING_RELEVANCE = 16.0  # Judgement: the customary relevance factor of MAP adaptation


class FeatureMapped(Record, frozen=True, tag="mapped", tag_field="kind"):
    """All frames, normalised by feature mapping from the most likely pair of sex and handset."""

    cepstrum: Cepstrum
    ubms: ConditionUbms  # one for each sex in each condition

    def frames(self, observation: Observation) -> list[Floats]:
        """The mapped frames [frames, dimensions], as a list of one, as there is one subsystem."""
        frames = self.cepstrum.frames(observation.features)
        return [map_features(frames, self.ubms.adapted[self.ubms.detect(frames)], self.ubms.root)]


class Constrained(Record, frozen=True, tag="constrained", tag_field="kind"):
    """One subsystem for each constraint of Bocklet and Shriberg (2009), such as the frames in syllable nuclei."""

    cepstrum: Cepstrum
    names: tuple[Constraint, ...]

    def frames(self, observation: Observation) -> list[Floats]:
        """The frames, perhaps none, that meet each constraint."""
        frames = self.cepstrum.frames(observation.features)
        phones = observation.phone_of_frame[self.cepstrum.loud(observation.features)]
        phone_masks = (CONSTRAINTS[name](observation.said) for name in self.names)
        return [frames[np.append(mask, False)[phones]] for mask in phone_masks]


Selection = FeatureMapped | Constrained


def train_mapping(
    data: TrainingSet, front_end: FrontEnd, cepstrum: Cepstrum, ubm: UbmSettings, seed: int
) -> FeatureMapped:
    """Train the root UBM of feature mapping, and adapt it to each sex in each condition. The result is cached."""

    def frames(part: TrainingSet) -> Lazy[Floats]:
        return Lazy(cepstrum.frames, part.features(front_end))

    def train() -> FeatureMapped:
        root = train_ubm(frames(data), ubm, seed).mixture
        groups = grouped(data.examples, lambda example: (example.sex, example.condition))
        ubms = train_condition_ubms(root, [frames(data.subset(group)) for group in groups], _MAPPING_RELEVANCE)
        return FeatureMapped(cepstrum, ubms)

    return data.cached((front_end, cepstrum, ubm, seed), FeatureMapped, train)
