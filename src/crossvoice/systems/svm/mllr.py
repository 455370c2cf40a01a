"""A recording as the MLLR transforms that adapt a female and a male phone model to it (Stolcke et al., 2005)."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.rows import Rows
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.cepstra import deltas
from crossvoice.frontend.front_ends import TranscribedFrontEnd
from crossvoice.frontend.normalisation import standardise
from crossvoice.frontend.observation import Observation
from crossvoice.frontend.plp import plp
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.frontend.vtln import Vtln, train_vtln
from crossvoice.gmm.em import FRAMES_PER_COMPONENT
from crossvoice.gmm.regression import Regression
from crossvoice.gmm.semitied import discriminant_transform
from crossvoice.gmm.states import Aligned, StateModel, train_state_model
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Record, Settings
from crossvoice.transcript.record import PHONES

# Paper: eight transforms for each sex (section 3.3). Judgement: which phones share one.
PHONE_CLASSES = (
    "IY IH UW UH EY OW Y W",  # high vowels and glides
    "AA AE AH AO AW AY EH OY",  # low vowels
    "B D G JH",  # voiced stops
    "P T K CH",  # unvoiced stops
    "V DH Z ZH",  # voiced fricatives
    "F TH S SH HH",  # unvoiced fricatives
    "M N NG",  # nasals
    "R ER L",  # liquids
)
_STATES = 3  # Judgement: the states of a phone, each a third of its length
_CLASS_OF_PHONE = [next(i for i, members in enumerate(PHONE_CLASSES) if phone in members.split()) for phone in PHONES]
_TRAINING_RECORDINGS = 800  # Judgement: the phone models learn from so many recordings,
_TRAINING_SECONDS = 20.0  # from this much of each,
_PASSES = 4  # in so many EM passes


class AcousticSettings(Settings, frozen=True, kw_only=True):
    """The phone models that MLLR adapts, and the priors that keep the transforms of short recordings steady."""

    dimensions: Annotated[int, Meta(ge=1, le=52)] = 39  # Paper: after LDA and MLLT (section 3.3)
    gaussians: Annotated[int, Meta(ge=1, le=128)] = 8  # Judgement: in each third of a phone
    # Measured: in frames; a weak prior cost three points of EER on held-out speakers
    cmllr_prior: Annotated[float, Meta(ge=1)] = 3000.0
    mllr_prior: Annotated[float, Meta(ge=0)] = 200.0  # Judgement: in frames


class MllrExtractor(Record, frozen=True, tag="mllr", tag_field="kind"):
    """The trained phone models, which turn a recording into the coefficients of its MLLR transforms."""

    settings: AcousticSettings
    vtln: Vtln
    projection: Floats  # [dimensions, 52] LDA and MLLT
    neutral: Regression  # of both sexes, for the speaker-adaptive transform
    references: tuple[Regression, ...]  # female and male

    def vector(self, observation: Observation) -> Rows:
        """One row: the transforms of every phone class, from the female model and from the male one."""
        speech = _adapted(_plp_frames(observation, self.vtln).transformed(self.projection), self.neutral, self.settings)
        transforms = [reference.mllr(speech, self.settings.mllr_prior) for reference in self.references]
        return Rows.dense(np.array(transforms).reshape(1, -1))

    def facts(self) -> dict[str, object]:
        """The size of the phone models, for the model's summary."""
        return {"gaussians": len(self.neutral.classes)}


def train_mllr_extractor(
    data: TrainingSet, front_end: TranscribedFrontEnd, settings: AcousticSettings, seed: int
) -> MllrExtractor:
    """Train on a sample of the recordings: VTLN, LDA and MLLT, speaker-adaptive phone models, then one for each sex."""
    sample = data.sample(_TRAINING_RECORDINGS, seed)
    observations = [observation.opening(_TRAINING_SECONDS) for observation in sample.observations(front_end)]
    vtln = train_vtln([observation.features for observation in observations], front_end.filter_bank, seed)
    recordings = list(parallel_map(lambda observation: _plp_frames(observation, vtln), observations, "Warping"))

    whole, states = Aligned.joined(recordings), _STATES * len(PHONES)
    size = min(settings.gaussians, max(1, len(whole.frames) // (states * FRAMES_PER_COMPONENT)))
    if len(whole.frames) < states:
        raise CrossvoiceError(
            f"Almost no words of {data.name} could be aligned. It needs English speech, and true `text`."
        )
    if size < settings.gaussians:
        note(f"{len(whole.frames):,} aligned frames support only {size} of {settings.gaussians} Gaussians in a state.")
    projection = discriminant_transform(whole.frames, whole.states, settings.dimensions).astype(np.float32)
    recordings = [speech.transformed(projection) for speech in recordings]

    def with_classes(model: StateModel) -> Regression:
        return Regression(model, np.repeat(_CLASS_OF_PHONE, _STATES * size))

    first = with_classes(train_state_model(recordings, states, size, _PASSES, seed))
    recordings = list(parallel_map(lambda speech: _adapted(speech, first, settings), recordings, "Adaptive training"))
    neutral = first.model.refined(recordings, _PASSES)
    sexes = _by_sex(sample, lambda: [vtln.warp_of(observation.features) for observation in observations])
    references = (neutral.refined([recordings[i] for i in members], _PASSES) for members in sexes)
    return MllrExtractor(settings, vtln, projection, with_classes(neutral), tuple(map(with_classes, references)))


def _plp_frames(observation: Observation, vtln: Vtln) -> Aligned:
    """Warped PLP with three orders of deltas, for the frames that lie in a phone."""
    orders = [plp(observation.features, vtln.bank, vtln.warp_of(observation.features))]
    for _ in range(3):
        orders.append(deltas(orders[-1], 2))
    numbers = observation.phone_of_frame
    own = numbers[numbers >= 0]
    first, stop = np.searchsorted(own, own), np.searchsorted(own, own, side="right")
    thirds = ((np.arange(len(own)) - first + 0.5) * _STATES / (stop - first)).astype(int)
    return Aligned(
        standardise(np.hstack(orders))[numbers >= 0], _STATES * observation.said.phones[own].astype(int) + thirds
    )


def _adapted(speech: Aligned, regression: Regression, settings: AcousticSettings) -> Aligned:
    transform = regression.cmllr(speech, settings.cmllr_prior)
    return speech.transformed(transform[:, :-1], transform[:, -1])


def _by_sex(data: TrainingSet, warps: Callable[[], Sequence[float]]) -> Sequence[Ints]:
    """The numbers of the women's recordings, and of the men's."""
    groups = [np.flatnonzero([example.sex == sex for example in data.examples]) for sex in "fm"]
    if all(map(len, groups)):
        return groups
    note(f"{data.name} does not label both sexes, so the shorter and the longer vocal tracts stand in for them.")
    return np.array_split(np.argsort(warps(), kind="stable"), 2)
