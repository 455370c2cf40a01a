"""One system, with the normalisation of its scores."""

from collections.abc import Sequence
from typing import Any

from crossvoice.arrays import Floats
from crossvoice.runtime.records import Record
from crossvoice.systems.catalogue import AnyProbe, AnySystem, AnyVoiceprint
from crossvoice.systems.impostors import Claim, Impostors
from crossvoice.systems.protocol import System


class Enrolment(Record, frozen=True, array_like=True):
    """One system's part of a voiceprint."""

    voiceprint: AnyVoiceprint
    claim: Claim | None


class Recogniser(Record, frozen=True):
    trained: AnySystem
    impostors: Impostors | None

    @property
    def system(self) -> System[Any, Any]:
        """The system as its protocol shows it."""
        return self.trained

    def enrol(self, groups: Sequence[Sequence[AnyProbe]], speakers: Sequence[str | None]) -> list[Enrolment]:
        voiceprints = self.system.enrol(groups, speakers)
        if self.impostors is None:
            return [Enrolment(voiceprint, None) for voiceprint in voiceprints]
        return list(map(Enrolment, voiceprints, self.impostors.claims(self.system, voiceprints, groups, speakers)))

    def score(self, enrolments: Sequence[Enrolment], probes: Sequence[AnyProbe]) -> Floats:
        voiceprints = [enrolment.voiceprint for enrolment in enrolments]
        if self.impostors is None:
            return self.system.score(voiceprints, probes)
        claims = [enrolment.claim for enrolment in enrolments if enrolment.claim]
        return self.impostors.normalised_scores(self.system, voiceprints, claims, probes)
