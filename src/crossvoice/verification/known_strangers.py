"""The other speakers of a gallery, as strangers whom a threshold must keep out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.calibration.decision import FalseAcceptRate, OperatingPoint
from crossvoice.formats.gallery import GalleryFile
from crossvoice.model.model import Model, Probe, Voiceprint

FEWEST_STRANGERS = 10  # Judgement: fewer say too little of how alike a gallery's people are
MOST_STRANGERS = 200  # Judgement: bounds the time of a verification, and is enough to show a rate of 1 %
KEPT_OUT = "The match is rejected because others in the gallery match as well. Check that nobody has two names."

_MOST_RECORDINGS = 2  # of each


@dataclass(frozen=True)
class KnownStrangers:
    """Speakers who are enrolled under other names than one."""

    voiceprints: Sequence[Voiceprint]
    probes: Sequence[Probe]  # of their recordings

    @classmethod
    def to(cls, name: str, file: GalleryFile) -> "KnownStrangers":
        """The first who were enrolled, besides `name`."""
        others = [
            (other, voiceprint)
            for other, voiceprint in next(file.voiceprints(MOST_STRANGERS + 1)).items()
            if other != name
        ]
        others = others[:MOST_STRANGERS] if len(others) >= FEWEST_STRANGERS else []
        probes = [probe for other, _ in others for probe in list(file.probes(other).values())[:_MOST_RECORDINGS]]
        return cls([voiceprint for _, voiceprint in others], probes)

    def threshold(
        self, model: Model, voiceprint: Voiceprint, probe: Probe, at: OperatingPoint, candidates: int = 1
    ) -> float:
        """The least LLR at which neither side of a trial would match more of them than the false-accept rate allows."""
        if not self.voiceprints or not isinstance(at, FalseAcceptRate):
            return -np.inf
        sides = model.llrs([voiceprint], self.probes), model.llrs(self.voiceprints, [probe])
        return max(_passed_by_at_most(at.rate / candidates, llrs.ravel()) for llrs in sides)


def _passed_by_at_most(rate: float, llrs: Floats) -> float:
    # The margin covers the rounding by which one trial differs between a large matrix and a small one.
    return float(np.sort(llrs)[-1 - int(rate * len(llrs))]) + 1e-3
