"""One system, with the normalisation of its scores."""

from collections.abc import Sequence
from typing import Any

from crossvoice.arrays import Floats
from crossvoice.runtime.records import Record
from crossvoice.systems.catalogue import AnyProbe, AnySystem, AnyVoiceprint
from crossvoice.systems.impostors import Impostors, ZNormStatistics
from crossvoice.systems.protocol import System


class Enrolment(Record, frozen=True, array_like=True):
    """One system's part of a voiceprint."""

    voiceprint: AnyVoiceprint
    z_norm: ZNormStatistics | None


class NormalisedSystem(Record, frozen=True):
    """A trained system, with the impostors that normalise its scores if the recipe asks for that."""

    trained: AnySystem
    impostors: Impostors | None

    @property
    def system(self) -> System[Any, Any]:
        """The trained system, typed by its protocol."""
        return self.trained

    def enrol(self, groups: Sequence[Sequence[AnyProbe]], speakers: Sequence[str | None]) -> list[Enrolment]:
        """As `System.enrol`, with each voiceprint's Z-norm statistics."""
        voiceprints = self.system.enrol(groups, speakers)
        if self.impostors is None:
            return [Enrolment(voiceprint, None) for voiceprint in voiceprints]
        return list(
            map(Enrolment, voiceprints, self.impostors.z_norm_statistics(self.system, voiceprints, groups, speakers))
        )

    def score(self, enrolments: Sequence[Enrolment], probes: Sequence[AnyProbe]) -> Floats:
        """Normalised raw scores [enrolments, probes]."""
        voiceprints = [enrolment.voiceprint for enrolment in enrolments]
        if self.impostors is None:
            return self.system.score(voiceprints, probes)
        z_norms = [enrolment.z_norm for enrolment in enrolments if enrolment.z_norm]
        return self.impostors.normalised_scores(self.system, voiceprints, z_norms, probes)
