"""What every system does. Normalisation, calibration, fusion, storage and studies rely on nothing else."""

from collections.abc import Sequence, Set
from typing import ClassVar, Protocol, TypeVar

from crossvoice.arrays import Floats
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.corpus.recording import Corpus
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.frontend.observation import Observation
from crossvoice.frontend.training_set import TrainingSet


class Probe(Protocol):
    """A recording as a system holds it, to be tested or enrolled."""

    @property
    def conditions(self) -> Floats:
        """[conditions] the probability of each."""


P = TypeVar("P", bound=Probe)
V = TypeVar("V")
F = TypeVar("F", bound=FrontEnd)
S_co = TypeVar("S_co", covariant=True)


class System(Protocol[P, V]):
    """A trained system. It makes probes of recordings and voiceprints of probes, and scores them in pairs."""

    block_size: ClassVar[int]  # how many probes are worth scoring in one call

    @property
    def front_end(self) -> FrontEnd:
        """What measures a recording for `probe`."""

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[P]:
        """A probe for each observation. Its condition is detected where it is None."""

    def enrol(self, groups: Sequence[Sequence[P]], speakers: Sequence[str | None]) -> list[V]:
        """A voiceprint for each group of probes. A named speaker is kept out of their own cohort."""

    def score(self, voiceprints: Sequence[V], probes: Sequence[P]) -> Floats:
        """Raw scores [voiceprints, probes]. Each depends on its own pair alone."""

    def facts(self) -> dict[str, object]:
        """What training found, for the model's summary."""


class Prepared(Protocol[S_co]):
    """The costly part of training, done once."""

    def fit(self, exclude: Set[str] = frozenset()) -> S_co:
        """Finish training without these speakers, so that calibration can hold them out."""


class Trainer(Protocol[F, S_co]):
    """A system's settings, which know how to train it."""

    @property
    def normalisation(self) -> NormalisationSettings:
        """How the system's scores are normalised."""

    def front_end(self, corpus: Corpus) -> F:
        """What every training recording is first measured with."""

    def prepare(self, front_end: F, data: TrainingSet, cohort: TrainingSet, seed: int, /) -> Prepared[S_co]:
        """Do the part of training that all folds share."""
